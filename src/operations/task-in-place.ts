import { despiteResets } from "../objects/calls.ts";
import { agentIn, agentsOf, requireSupport } from "../protocol/agent-table.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { randomId } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import type { TaskInPlace } from "../protocol/tasks/creation.ts";
import type { Task } from "../protocol/tasks/task.ts";
import type { TaskSpec } from "../tasks/spec.ts";
import { taskOf } from "../tasks/task.ts";
import { actorOf, authorize } from "./authority.ts";
import { sessionId } from "./id-or-name.ts";
import type { SandboxContext } from "./operation.ts";
import { settingsFor } from "./task-creation.ts";

/** A task whose one try is a session of the caller's sandbox. It has that sandbox's budget, and delivers nothing. */
export async function createTaskInPlace(context: SandboxContext, creation: TaskInPlace): Promise<Task> {
  const { env, principal, registry, sandbox, sandboxId } = context;
  const { prompt, images, model, effort, check, timeoutMs = null } = creation;
  // A check runs in new sandboxes, which a token for one sandbox may not make.
  if (check) authorize(principal, { scope: "owner", role: "member" });
  if (principal.sandbox && (await registry.tasks.countIn(sandboxId)) >= limits.tasksPerSandboxTokens) {
    const message = `The tokens for one sandbox may have ${limits.tasksPerSandboxTokens} tasks in it. Delete some first.`;
    throw new PaddockError("limit_exceeded", message);
  }
  const [details, session] = await Promise.all([
    sandbox.profile.details(),
    sandbox.sessions.get(await sessionId(context, creation.session)),
  ]);
  const { agent, cwd } = session;
  requireSupport(agentIn(agentsOf(env), agent), creation);

  const spec: TaskSpec = {
    format: 1,
    id: randomId(),
    owner: principal.owner,
    createdAt: isoTime(Date.now()),
    createdBy: actorOf(principal),
    source: { place: { sandbox: sandboxId, session: session.id } },
    tries: [{ agent, model, effort }],
    session: {},
    check,
    sandbox: settingsFor({ cwd }, details),
  };
  const settings = {
    inPlace: true,
    hasCheck: check !== undefined,
    fixes: check?.fixes ?? 0,
    budget: null,
    timeoutMs,
    delivery: { deliver: "diff" },
  } as const;
  const message = { prompt, images, mode: creation.mode ?? session.mode };
  return despiteResets(() => taskOf(env, spec.id).existence.create(spec, settings, message));
}
