import * as z from "zod";
import { id, nothing, page, paging } from "../fields.ts";
import type { Routes } from "../route.ts";
import { transcriptEntry } from "../sessions/events.ts";
import { agentRequest, requestAnswer } from "../sessions/request.ts";
import {
  agentModel,
  backgroundTask,
  session,
  sessionChanges,
  sessionCreation,
  sessionFork,
} from "../sessions/session.ts";
import { turn, turnSubmission } from "../sessions/turn.ts";
import { agentStatus } from "./agents.ts";

export { sessionEvents } from "../sessions/events.ts";

const ofSession = z.strictObject({ session: id });
const ofTurn = ofSession.extend({ turn: id });
const wait = z.boolean().default(false).describe("Reply only when the turn has ended.");

const transcriptPage = z.object({
  items: z.array(transcriptEntry),
  cursor: z.string().optional().describe("Present if there is more."),
  truncated: z.literal(true).optional().describe("On the first page, if older entries are no longer kept."),
});
export type TranscriptPage = z.infer<typeof transcriptPage>;

export const sessionRoutes = {
  listAgents: {
    method: "GET",
    path: "/agents",
    summary: "The agents, what each can do, and whether its provider has a credential",
    input: z.strictObject({}),
    output: page(agentStatus),
  },
  createSession: {
    method: "POST",
    path: "/sessions",
    summary: "Create an agent session",
    status: 201,
    idempotent: true,
    input: sessionCreation,
    output: session,
  },
  listSessions: {
    method: "GET",
    path: "/sessions",
    summary: "List sessions, oldest first",
    input: z.strictObject(paging),
    output: page(session),
  },
  getSession: { method: "GET", path: "/sessions/{session}", summary: "A session", input: ofSession, output: session },
  updateSession: {
    method: "PATCH",
    path: "/sessions/{session}",
    summary: "Change a session's settings for the turns submitted from now on",
    input: sessionChanges.extend(ofSession.shape),
    output: session,
  },
  deleteSession: {
    method: "DELETE",
    path: "/sessions/{session}",
    summary: "Delete a session, and end its turns and processes",
    input: ofSession,
    output: nothing,
  },
  forkSession: {
    method: "POST",
    path: "/sessions/{session}/fork",
    summary: "Create a session that goes on from this one's conversation",
    status: 201,
    idempotent: true,
    input: sessionFork.extend(ofSession.shape),
    output: session,
  },
  submitTurn: {
    method: "POST",
    path: "/sessions/{session}/turns",
    summary: "Give the agent a prompt",
    status: 202,
    // The idempotency key is stored with the turn, so a repeat finds that turn even if the first call was cut off.
    headers: { idempotencyKey: "Idempotency-Key" },
    largeBody: true,
    input: turnSubmission.extend({ ...ofSession.shape, wait }),
    output: turn,
  },
  listTurns: {
    method: "GET",
    path: "/sessions/{session}/turns",
    summary: "List a session's turns, oldest first, without their text and answers",
    input: ofSession.extend(paging),
    output: page(turn),
  },
  getTurn: {
    method: "GET",
    path: "/sessions/{session}/turns/{turn}",
    summary: "A turn",
    input: ofTurn.extend({ wait }),
    output: turn,
  },
  cancelTurn: {
    method: "POST",
    path: "/sessions/{session}/turns/{turn}/cancel",
    summary: "Cancel a turn, and reply when the processes that it started are gone",
    input: ofTurn,
    output: turn,
  },
  readTranscript: {
    method: "GET",
    path: "/sessions/{session}/transcript",
    summary: "A session's prompts, messages and tool calls, oldest first",
    input: ofSession.extend(paging),
    output: transcriptPage,
  },
  listRequests: {
    method: "GET",
    path: "/sessions/{session}/requests",
    summary: "The permissions and questions that wait for an answer",
    input: ofSession,
    output: page(agentRequest),
  },
  answerRequest: {
    method: "POST",
    path: "/sessions/{session}/requests/{request}",
    summary: "Answer a request, once",
    idempotent: true,
    input: requestAnswer.extend({ ...ofSession.shape, request: id }),
    output: z.object({ id, outcome: z.enum(["allowed", "denied", "answered"]) }),
  },
  listModels: {
    method: "GET",
    path: "/sessions/{session}/models",
    summary: "The models that a session's agent offers",
    input: ofSession,
    output: page(agentModel),
  },
  listTasks: {
    method: "GET",
    path: "/sessions/{session}/tasks",
    summary: "What the agent has running in the background",
    input: ofSession,
    output: page(backgroundTask),
  },
  stopTask: {
    method: "DELETE",
    path: "/sessions/{session}/tasks/{task}",
    summary: "Stop a background job",
    input: ofSession.extend({ task: id }),
    output: nothing,
  },
} as const satisfies Routes;
