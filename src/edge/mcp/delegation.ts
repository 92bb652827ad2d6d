import * as z from "zod";
import { agentName } from "../../protocol/agents.ts";
import { withHosts } from "../../protocol/allowed-hosts.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { id } from "../../protocol/fields.ts";
import { turnSubmission } from "../../protocol/sessions/turn.ts";
import { taskCreation } from "../../protocol/tasks/creation.ts";
import type { Task } from "../../protocol/tasks/task.ts";
import { taskResult } from "./task-result.ts";
import { inSandbox, type PaddockMethods, waitMs } from "./tool.ts";

const { check, tries, budget, deliver, branch, draft, reviewers, pullRequestLabels } = taskCreation.shape;

export const taskId = id.describe("From delegate_task or list_tasks.");

/** What can be given to a task at its start, and changed later. */
export const taskSettings = z.strictObject({
  check: check.describe("Run in a clean copy with only the diff applied. A failure goes back to the agent."),
  budget,
  deliver: deliver
    .unwrap()
    .optional()
    .describe("A branch or a pull request needs a repository. By default, only the diff."),
  branch,
  draft,
  reviewers,
  pullRequestLabels,
  allowHosts: z.array(z.string()).optional().describe("More hosts that it may reach. Only those that the user trusts."),
});

export const delegation = turnSubmission.pick({ prompt: true, mode: true, model: true }).extend({
  sandbox: inSandbox.sandbox.optional(),
  repo: z.string().optional().describe("Instead of a sandbox: `owner/repo` on GitHub, or an https URL."),
  ref: z.string().optional().describe("A branch, a tag or a commit of `repo`."),
  task: taskId.optional().describe("From an earlier result, to follow that task up."),
  session: id.optional().describe("From an earlier result, to go on with that conversation in its sandbox."),
  agent: agentName
    .optional()
    .describe(`For new work: ${agentName.description} By default, the first that has a credential.`),
  tries: tries.unwrap().optional().describe("How many agents try it side by side, or the agent and model of each."),
  ...taskSettings.shape,
  waitMs,
});

/** Starts a task, or follows one up. Given only a sandbox, it works in place, where the caller's other tools see its changes. */
export async function delegate(paddock: PaddockMethods, input: z.output<typeof delegation>): Promise<object> {
  const { prompt, mode, model, agent, sandbox: name, repo, ref, task, session, tries, waitMs, ...settings } = input;
  if (task !== undefined) {
    refuseIfGiven({ repo, ref, session, agent, model, tries }, "a follow-up of a task");
    await changeTask(paddock, task, settings);
    return taskResult(paddock, await paddock.followUpTask({ id: task, prompt, mode }), waitMs);
  }
  if (repo === undefined) refuseIfGiven({ ref }, "work that has no repo");
  if (repo === undefined && name === undefined)
    throw new PaddockError("invalid_argument", "Give sandbox, repo or task.");

  const { allowHosts, ...others } = settings;
  if (name !== undefined && namesGiven({ repo, tries, ...others }).length === 0) {
    refuseIfGiven({ allowHosts }, "work in the sandbox itself. Call allow_hosts");
    if (agent && session) throw new PaddockError("invalid_argument", "Give agent or session, not both.");
    const sandbox = paddock.sandbox(name);
    const creation = { prompt, mode, model, session: session ?? (await sandbox.createSession({ agent, model })).id };
    return taskResult(paddock, await sandbox.createTaskInPlace(creation), waitMs);
  }

  refuseIfGiven({ session }, "a new task, which has conversations of its own");
  const inherited = allowHosts && name !== undefined ? (await paddock.sandbox(name).get()).egress : {};
  const source = { sandbox: name, repo: repo === undefined ? undefined : { url: repo, ref } };
  const egress = allowHosts && withHosts(inherited, "allowHosts", allowHosts);
  return taskResult(
    paddock,
    await paddock.createTask({ prompt, mode, model, agent, tries, egress, ...source, ...others }),
    waitMs,
  );
}

export async function changeTask(
  paddock: PaddockMethods,
  id: string,
  { allowHosts, ...changes }: z.output<typeof taskSettings>,
): Promise<Task> {
  const changed = await paddock.updateTask({ id, ...changes });
  return allowHosts?.length ? paddock.allowTaskHosts({ id, hosts: allowHosts }) : changed;
}

function namesGiven(fields: object): string[] {
  return Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : name));
}

export function refuseIfGiven(fields: object, subject: string): void {
  const [name] = namesGiven(fields);
  if (name) throw new PaddockError("invalid_argument", `${name}: is not for ${subject}.`);
}
