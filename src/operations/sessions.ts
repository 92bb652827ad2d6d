import type { sessionRoutes } from "../protocol/api/sessions.ts";
import { MINUTE_MS } from "../protocol/limits/units.ts";
import { hasEnded, type Turn } from "../protocol/sessions/turn.ts";
import type { RemoteSandbox } from "../sandbox/sandbox.ts";
import { actorOf } from "./authority.ts";
import { explain } from "./explain.ts";
import { hideSessionValues } from "./hidden-values.ts";
import type { SandboxOperations } from "./operation.ts";
import { withFields } from "./trail-lines.ts";

const WAIT_MS = 2 * MINUTE_MS;
const RESETS_IN_A_ROW = 10;

/** A turn outlives a reset of its object, and so does the wait for it. */
async function untilEnded(sandbox: RemoteSandbox, submitted: Turn): Promise<Turn> {
  let turn = submitted;
  for (let resets = 0; !hasEnded(turn); ) {
    try {
      turn = await sandbox.sessions.turn(turn.session, turn.id, WAIT_MS);
      resets = 0;
    } catch (error) {
      const explained = explain(error, "waiting for a turn");
      if (explained.code !== "interrupted" || ++resets > RESETS_IN_A_ROW) throw explained;
      await scheduler.wait(100 * resets);
    }
  }
  return turn;
}

export const sessionOperations: SandboxOperations<typeof sessionRoutes> = {
  listAgents: {
    scope: "sandbox",
    role: "viewer",
    handle: async ({ sandbox }) => ({ items: await sandbox.sessions.agents() }),
  },
  createSession: {
    scope: "sandbox",
    role: "member",
    trail: ({ agent, model, approvals }, made) =>
      withFields(`Create session ${made?.id ?? ""}`, { agent, model, approvals }),
    handle: ({ sandbox }, creation) => sandbox.sessions.create(creation),
  },
  listSessions: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, paging) => sandbox.sessions.list(paging),
    forReadOnly: (page) => ({ ...page, items: page.items.map(hideSessionValues) }),
  },
  getSession: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, { session }) => sandbox.sessions.get(session),
    forReadOnly: hideSessionValues,
  },
  updateSession: {
    scope: "sandbox",
    role: "member",
    trail: ({ session, ...changes }) => withFields(`Change session ${session}`, changes),
    handle: ({ sandbox }, { session, ...changes }) => sandbox.sessions.update(session, changes),
  },
  deleteSession: {
    scope: "sandbox",
    role: "member",
    trail: ({ session }) => `Delete session ${session}`,
    handle: ({ sandbox }, { session }) => sandbox.sessions.delete(session),
  },
  forkSession: {
    scope: "sandbox",
    role: "member",
    trail: ({ session }) => `Fork session ${session}`,
    handle: ({ sandbox }, { session, ...choices }) => sandbox.sessions.fork(session, choices),
  },
  submitTurn: {
    scope: "sandbox",
    role: "member",
    trail: ({ session }) => `Prompt session ${session}`,
    async handle({ sandbox }, { session, wait, ...submission }) {
      const turn = await sandbox.sessions.submit(session, submission);
      return wait ? untilEnded(sandbox, turn) : turn;
    },
    statusOf: ({ wait }) => (wait ? 200 : 202),
  },
  listTurns: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, { session, ...paging }) => sandbox.sessions.turns(session, paging),
  },
  getTurn: {
    scope: "sandbox",
    role: "viewer",
    async handle({ sandbox }, { session, turn: id, wait }) {
      const turn = await sandbox.sessions.turn(session, id);
      return wait ? untilEnded(sandbox, turn) : turn;
    },
  },
  cancelTurn: {
    scope: "sandbox",
    role: "member",
    trail: ({ turn }) => `Cancel turn ${turn}`,
    handle: ({ sandbox }, { session, turn }) => sandbox.sessions.cancel(session, turn),
  },
  readTranscript: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ sandbox }, { session, ...paging }) => sandbox.sessions.transcript(session, paging),
  },
  listRequests: {
    scope: "sandbox",
    role: "viewer",
    handle: async ({ sandbox }, { session }) => ({ items: await sandbox.sessions.requests(session) }),
  },
  answerRequest: {
    scope: "sandbox",
    role: "member",
    trail: ({ request, decision, scope }) =>
      `${{ allow: "Allow", deny: "Deny", answer: "Answer" }[decision ?? "answer"]} request ${request}${scope === "session" ? " for the session" : ""}`,
    handle: async ({ principal, sandbox }, { session, request, ...answer }) => ({
      id: request,
      outcome: await sandbox.sessions.answer(session, request, answer, actorOf(principal)),
    }),
  },
  // It wakes the sandbox and starts a process there, which a token that only reads may not.
  listModels: {
    scope: "sandbox",
    role: "member",
    trail: ({ session }) => `List the models of session ${session}`,
    handle: async ({ sandbox }, { session }) => ({ items: await sandbox.sessions.models(session) }),
  },
  listTasks: {
    scope: "sandbox",
    role: "viewer",
    handle: async ({ sandbox }, { session }) => ({ items: await sandbox.sessions.tasks(session) }),
  },
  stopTask: {
    scope: "sandbox",
    role: "member",
    trail: ({ task }) => `Stop background job ${task}`,
    handle: ({ sandbox }, { session, task }) => sandbox.sessions.stopTask(session, task),
  },
};
