import * as z from "zod";
import { actor } from "../actor.ts";
import { agentName } from "../agents.ts";
import { id, timestamp } from "../fields.ts";
import { agentRequest, requestOutcome, toolUse, verdict } from "./request.ts";
import { turnEnding, usage } from "./turn.ts";

const inTurn = { session: id, turn: id };
const truncated = z.boolean().optional();

/** What a transcript is made of. Each is an event too. */
const entries = [
  z.object({
    type: z.literal("message"),
    ...inTurn,
    id: z.string(),
    role: z.enum(["user", "assistant"]),
    text: z.string(),
    images: z.int().optional().describe("How many the prompt carried."),
    truncated,
  }),
  z.object({ type: z.literal("reasoning"), ...inTurn, text: z.string(), truncated }),
  z.object({ type: z.literal("tool.call"), ...inTurn, call: z.string(), ...toolUse.shape }),
  z.object({
    type: z.literal("tool.result"),
    ...inTurn,
    call: z.string(),
    output: z.string(),
    isError: z.boolean(),
    ...verdict.shape,
    truncated,
  }),
] as const;

const entry = z.discriminatedUnion("type", entries);

export const transcriptEntry = z.object({ at: timestamp }).and(entry).meta({ id: "TranscriptEntry" });
export type TranscriptEntry = z.infer<typeof transcriptEntry>;

/** What an agent reports while its turn runs. */
export const agentEvent = z.discriminatedUnion("type", [
  ...entries,
  z.object({
    type: z.literal("message.delta"),
    ...inTurn,
    id: z.string().describe("Of the `message` that will follow with the whole text."),
    text: z.string(),
  }),
  z.object({ type: z.literal("request.opened"), ...inTurn, request: agentRequest }),
  z.object({
    type: z.literal("request.closed"),
    ...inTurn,
    request: id,
    outcome: requestOutcome,
    by: actor.optional().describe("Who answered it."),
  }),
  z.object({ type: z.literal("turn.usage"), ...inTurn, usage }),
  z.object({ type: z.literal("turn.retrying"), ...inTurn, reason: z.string() }),
]);
export type AgentEvent = z.infer<typeof agentEvent>;

export const sessionEvents = [
  z.object({ type: z.literal("session.created"), session: id, agent: agentName }),
  z.object({ type: z.literal("session.updated"), session: id }),
  z.object({ type: z.literal("session.deleted"), session: id }),
  z.object({ type: z.literal("turn.queued"), ...inTurn }),
  z.object({ type: z.literal("turn.started"), ...inTurn }),
  ...agentEvent.options,
  z.object({ type: z.literal("turn.ended"), ...inTurn, ...turnEnding.shape }),
] as const;
