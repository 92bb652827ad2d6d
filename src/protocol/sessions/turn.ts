import * as z from "zod";
import { effort } from "../agents.ts";
import { atMostBytes, id, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import { mode, model, settingSized } from "./session.ts";

/** How each kind of file begins, in base64. A mislabelled image would stay in the conversation, and fail every later turn. */
const SIGNATURES = { "image/png": "iVBORw0KGg", "image/jpeg": "/9j/", "image/gif": "R0lGOD", "image/webp": "UklGR" };

const image = z
  .strictObject({ mediaType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]), data: z.base64() })
  .refine(({ mediaType, data }) => data.startsWith(SIGNATURES[mediaType]), "is not an image of its mediaType");

const images = z
  .array(image)
  .max(limits.promptImages)
  .check(atMostBytes(limits.promptImageBytes, (all) => all.map(({ data }) => data).join("")));
export type Images = z.infer<typeof images>;

/** Providers take only an object at the root. */
export const jsonSchema = z.looseObject({ type: z.literal("object") }).check(settingSized());
export type JsonSchema = z.infer<typeof jsonSchema>;

export const turnSubmission = z.strictObject({
  prompt: z
    .string()
    .regex(/\S/, "may not be empty")
    .overwrite((text) => text.toWellFormed())
    .check(atMostBytes(limits.promptBytes, (text) => JSON.stringify(text))),
  images: images.optional(),
  mode: mode.optional(),
  model: model.optional(),
  effort: effort.optional(),
  schema: z
    .union([z.enum(["plan"]), jsonSchema], 'must be "plan", or a JSON Schema whose type is "object"')
    .optional()
    .describe("The turn fails unless its `answer` fits this."),
  timeoutMs: z.int().min(1).max(limits.turnMs).optional().describe("Counted from when it leaves the queue."),
  whenBusy: z
    .enum(["queue", "steer"])
    .default("queue")
    .describe("`steer` adds the prompt to the running turn, if there is one, and returns that turn."),
  idempotencyKey: id.optional(),
});
export type TurnSubmission = z.output<typeof turnSubmission>;

const tokens = z.int().min(0);

export const usage = z
  .object({
    inputTokens: tokens.describe("Cached ones included."),
    cachedInputTokens: tokens,
    outputTokens: tokens,
    costUsd: z.number().min(0).optional(),
  })
  .describe("Of this turn alone, as the agent counts it.");
export type Usage = z.infer<typeof usage>;

export const failureCode = z.enum([
  "missing_credential",
  "budget_exceeded",
  "setup_failed",
  "provider_error",
  "invalid_answer",
  "container_lost",
  "sandbox_slept",
  "limit_exceeded",
  "agent_error",
]);
export type FailureCode = z.infer<typeof failureCode>;

export const turnEnding = z.object({
  status: z.enum(["done", "failed", "cancelled", "timed_out"]),
  text: z.string().optional().describe("The agent's last message."),
  answer: z.unknown().optional().describe("Fits the turn's schema."),
  code: failureCode.optional().describe("Present if it failed."),
  reason: z.string().optional().describe("Why it is not done, and the way out."),
  usage: usage.optional(),
});
export type TurnEnding = z.infer<typeof turnEnding>;

export const turn = turnEnding
  .extend({
    id,
    session: id,
    status: z.enum(["queued", "running", ...turnEnding.shape.status.options]),
    mode,
    prompt: z
      .string()
      .optional()
      .describe("Present if it has not started. When it does, its prompt goes to the transcript."),
    promptTruncated: z
      .literal(true)
      .optional()
      .describe("In a list, if `prompt` is only its start. The turn itself has it all."),
    images: z.int().optional().describe("How many the prompt carried. They are not kept after its end."),
    idempotencyKey: id.optional().describe("As it was submitted."),
    createdAt: timestamp,
    startedAt: timestamp.optional(),
    endedAt: timestamp.optional(),
  })
  .meta({ id: "Turn" });
export type Turn = z.infer<typeof turn>;

export function hasEnded({ status }: Pick<Turn, "status">): boolean {
  return status !== "queued" && status !== "running";
}
