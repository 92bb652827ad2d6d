import * as z from "zod";
import { agentName } from "../../protocol/agents.ts";
import { gitRoutes } from "../../protocol/api/git.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { id } from "../../protocol/fields.ts";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { hasEnded, type Turn, turnSubmission } from "../../protocol/sessions/turn.ts";
import { inSandbox, type SandboxMethods, tool, waitMs } from "./tool.ts";

const { toolResultBytes } = limits;

const task = { ...inSandbox, session: id.describe("From delegate_task."), turn: id.describe("From delegate_task.") };

export const taskTools = {
  delegate_task: tool({
    title: "Delegate a task",
    description:
      "Give a coding agent a job to do by itself in the sandbox. It knows only what `prompt` tells it. " +
      "The result has the agent's last message as `text`, and get_diff shows what it changed. " +
      "If `status` is still queued or running, the agent works on: call get_task.",
    effect: "changes",
    input: turnSubmission.pick({ prompt: true, mode: true, model: true }).extend({
      ...inSandbox,
      agent: agentName.optional().describe("For a new session. By default, the first that has a credential."),
      session: id.optional().describe("From an earlier task, to go on with that conversation."),
      waitMs,
    }),
    async run(paddock, { sandbox: name, agent, session: earlier, waitMs, ...submission }) {
      if (agent && earlier) throw new PaddockError("invalid_argument", "Give agent or session, not both.");
      const sandbox = paddock.sandbox(name);
      const session = earlier ?? (await sandbox.createSession({ agent: agent ?? (await usableAgent(sandbox)) })).id;
      return report(await settled(sandbox, await sandbox.submitTurn({ ...submission, session }), waitMs));
    },
  }),

  get_task: tool({
    title: "Wait for a task",
    description: "Wait for a delegated task to end, and report how it stands.",
    effect: "reads",
    input: z.strictObject({ ...task, waitMs }),
    async run(paddock, { sandbox: name, waitMs, ...turn }) {
      const sandbox = paddock.sandbox(name);
      return report(await settled(sandbox, await sandbox.getTurn(turn), waitMs));
    },
  }),

  cancel_task: tool({
    title: "Cancel a task",
    description: "Stop a delegated task. What it has changed so far stays.",
    effect: "changes",
    input: z.strictObject(task),
    run: async (paddock, { sandbox, ...turn }) => report(await paddock.sandbox(sandbox).cancelTurn(turn)),
  }),

  get_diff: tool({
    title: "Show the changes",
    description:
      "All changes since the repository was cloned, committed or not, as a git patch. With no repository, all files.",
    effect: "reads",
    input: gitRoutes.diff.input.extend(inSandbox),
    async run(paddock, { sandbox, ...comparison }) {
      const { text, truncated } = await leadingText(await paddock.sandbox(sandbox).diff(comparison), toolResultBytes);
      if (truncated) return [text, `[Cut at ${toolResultBytes} bytes. Use run_command with git diff for the rest.]`];
      return [text || "[Nothing has changed.]"];
    },
  }),
};

/** With no credential at all, the session's own error says what to set. */
async function usableAgent(sandbox: SandboxMethods): Promise<z.infer<typeof agentName>> {
  return (await sandbox.listAgents()).items.find(({ hasCredential }) => hasCredential)?.agent ?? "claude";
}

/** The turn when it has ended, or as it stands after `waitMs`. */
async function settled(sandbox: SandboxMethods, turn: Turn, waitMs: number): Promise<Turn> {
  if (hasEnded(turn) || waitMs === 0) return turn;
  const which = { session: turn.session, turn: turn.id };
  const { promise: late, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, waitMs);
  try {
    return await Promise.race([sandbox.getTurn({ ...which, wait: true }), late.then(() => sandbox.getTurn(which))]);
  } finally {
    clearTimeout(timer);
  }
}

function report({ session, id: turn, status, text, code, reason, usage }: Turn): object {
  return { session, turn, status, text, code, reason, usage };
}
