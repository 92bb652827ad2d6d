import { despiteResets } from "../objects/calls.ts";
import { defaultAgent } from "../policy/agent-choice.ts";
import { carriedRules } from "../policy/carried-rules.ts";
import { changedEgress } from "../policy/defaults.ts";
import { isOnGitHub } from "../policy/github-site.ts";
import { routeFor } from "../policy/model-route.ts";
import { withinLimits } from "../policy/owner-limits.ts";
import type { Rule } from "../policy/rule.ts";
import { type AgentTable, agentIn, agentsOf, requireSupport } from "../protocol/agent-table.ts";
import type { SandboxDetails, Settings } from "../protocol/api/sandboxes.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { randomId } from "../protocol/ids.ts";
import { missingKey } from "../protocol/key-trouble.ts";
import { limits } from "../protocol/limits/index.ts";
import { deliverySettings, type TaskCreation } from "../protocol/tasks/creation.ts";
import { hasSettled, NAME_LABEL, nameOfTry, TASK_LABEL, type Task } from "../protocol/tasks/task.ts";
import { sandboxOf } from "../sandbox/sandbox.ts";
import type { TaskSpec } from "../tasks/spec.ts";
import { taskOf } from "../tasks/task.ts";
import { actorOf } from "./authority.ts";
import { checkEgressSettings } from "./egress.ts";
import { findSandbox } from "./find-sandbox.ts";
import type { Context } from "./operation.ts";
import { requireAcceptedKeys } from "./providers.ts";
import { DEFAULT_SETTINGS } from "./sandboxes.ts";
import { rulesForCaller } from "./subscriptions.ts";
import { requireWithinLimits, withDefaults } from "./under-policy.ts";

/** Refuses all that can be known to be wrong now, so that it costs no container and no token. */
export async function createTask(context: Context, asked: TaskCreation): Promise<Task> {
  const ownerLimits = await requireWithinLimits(context, asked);
  const creation = await withTaskDefaults(context, asked);
  const { env, principal, registry } = context;
  const { repo, from, upload, check, deliver, timeoutMs = null } = creation;
  const { approvals, requestTimeoutMs, instructions, mcpServers } = creation;
  if ([repo, from, upload, creation.sandbox].filter(Boolean).length > 1)
    throw invalid("Give one of repo, from, sandbox and upload.");
  const prepared = creation.sandbox === undefined ? undefined : await sandboxNamed(context, creation.sandbox);
  if (deliver !== "diff" && !repo && !from && !prepared?.checkouts.some(({ url }) => url)) {
    throw invalid(`deliver: "${deliver}" needs a repository to push to. Give repo, or take the diff.`);
  }
  const book = await rulesForCaller(context);
  if (deliver === "pull_request" && repo && !isOnGitHub(repo.url, book)) {
    throw invalid(
      `deliver: pull requests are opened only on GitHub, and this is ${repo.url}. Deliver a branch instead.`,
    );
  }
  const inherited = prepared ?? (from ? await registry.checkpoints.settings(from) : {});
  const { budget, ...sandbox } = withinLimits(
    { ...settingsFor(creation, inherited), budget: creation.budget },
    ownerLimits,
  );
  await checkEgressSettings(context, sandbox);
  const [agents, rules] = [agentsOf(env), carriedRules(book, sandbox.egress, [])];
  const tries = triesFor(creation, agents, rules);
  if (creation.checkKeys) {
    const used = tries.map(({ agent, model }) => routeFor(agentIn(agents, agent), model, rules).rule);
    await requireAcceptedKeys(rules.filter(({ name }) => used.includes(name)));
  }
  const { sandboxes: quota } = await registry.sandboxes.quota();
  if (quota <= tries.length) {
    const need = `This task needs ${tries.length + 1} sandboxes, one for each try and one more`;
    throw new PaddockError("limit_exceeded", `${need}, and its owner may have ${quota}.`);
  }
  if (creation.name !== undefined) await requireFreeName(context, creation.name, tries.length);

  const id = randomId();
  const spec = (checkpoint: string | undefined): TaskSpec => ({
    format: 1,
    id,
    owner: principal.owner,
    createdAt: isoTime(Date.now()),
    createdBy: actorOf(principal),
    source: { repo, checkpoint, upload },
    tries,
    session: { approvals, requestTimeoutMs, instructions, mcpServers },
    check,
    sandbox,
    lifetimeMs: creation.lifetimeMs,
  });
  const settings = {
    hasCheck: check !== undefined,
    fixes: check?.fixes ?? limits.defaultFixes,
    budget,
    timeoutMs,
    delivery: { ...deliverySettings.strip().parse(creation), deliver },
  };
  const { prompt, images, mode } = creation;
  const create = (checkpoint = from): Promise<Task> =>
    despiteResets(() => taskOf(env, id).existence.create(spec(checkpoint), settings, { prompt, images, mode }));
  if (!prepared) return create();

  // Taken now, so that the caller may go on using the sandbox, or delete it.
  const copy = await sandboxOf(env, prepared.id).checkpoints.create({
    name: `source of task ${id}`,
    metadata: { [TASK_LABEL]: id },
  });
  return create(copy.id).catch(async (error: unknown) => {
    await registry.taskBases.release(id);
    throw error;
  });
}

/** A sandbox or a checkpoint brings its own settings, so a task that starts from one takes only the default budget. */
async function withTaskDefaults(
  context: Context,
  asked: TaskCreation,
): Promise<TaskCreation & Pick<Settings, "budget">> {
  const whole = await withDefaults(context, asked, asked.repo?.url ?? asked.defaultsOf);
  const { budget = DEFAULT_SETTINGS.budget } = whole;
  return { ...(asked.from || asked.sandbox ? asked : whole), budget };
}

async function sandboxNamed({ env, registry }: Context, name: string): Promise<SandboxDetails> {
  const id = await findSandbox(registry, name);
  if (id === undefined) throw new PaddockError("not_found", `There is no sandbox ${JSON.stringify(name)}.`);
  return sandboxOf(env, id).profile.details();
}

/** A task that has settled and has no sandbox left gives its name up. */
async function requireFreeName({ registry }: Context, name: string, tries: number): Promise<void> {
  const wanted = [name, ...Array.from({ length: tries }, (_, index) => nameOfTry(name, index, tries))];
  const [sandboxes, tasks] = await Promise.all([
    Promise.all(wanted.map((each) => registry.sandboxes.find(each))),
    registry.tasks.list({ status: [], label: [`${NAME_LABEL}=${name}`], limit: 1 }),
  ]);
  if (!sandboxes.some(Boolean) && tasks.items.every(hasSettled)) return;
  throw new PaddockError("conflict", `There is already a sandbox or a task called ${JSON.stringify(name)}.`);
}

/** The caller's choices, then the source's settings, then the defaults. Labels are the task's own. */
export function settingsFor(creation: Partial<TaskCreation>, inherited: Partial<Settings>): TaskSpec["sandbox"] {
  const pick = <Key extends keyof Settings & keyof TaskCreation>(key: Key): Settings[Key] =>
    (creation[key] as Settings[Key] | undefined) ?? inherited[key] ?? DEFAULT_SETTINGS[key];
  const { name, idleTimeoutMs = limits.defaultIdleTimeoutMs, agentPush = false, allowCiChanges = false } = creation;
  const labels = { ...creation.labels, ...(name !== undefined && { [NAME_LABEL]: name }) };
  if (Object.keys(labels).length >= limits.labels) throw invalid(`labels: a task may have ${limits.labels - 1}.`);
  const chosen = {
    image: pick("image"),
    instance: pick("instance"),
    cwd: pick("cwd"),
    env: pick("env"),
    environment: pick("environment"),
    egress: creation.egress ? changedEgress(inherited.egress ?? {}, creation.egress) : pick("egress"),
  };
  return { ...chosen, idleTimeoutMs, labels, agentPush, allowCiChanges };
}

function triesFor(creation: TaskCreation, agents: AgentTable, rules: readonly Rule[]): TaskSpec["tries"] {
  const { tries, agent: common, model, effort } = creation;
  const usual = common ?? defaultAgent(agents, model, rules);
  return (typeof tries === "number" ? Array.from({ length: tries }, () => ({ agent: usual, model })) : tries).map(
    (choice) => {
      const agent = choice.agent ?? common ?? defaultAgent(agents, choice.model ?? model, rules);
      const row = agentIn(agents, agent);
      // The task's model is for the task's agent. Another would not know it.
      const resolved = { ...(agent === usual && { model }), effort, ...choice, agent };
      requireSupport(row, { ...creation, effort: resolved.effort });
      const route = routeFor(row, resolved.model, rules);
      if (!route.hasCredential) throw missingKey({ title: row.title, ...route });
      return resolved;
    },
  );
}

function invalid(message: string): PaddockError {
  return new PaddockError("invalid_argument", message);
}
