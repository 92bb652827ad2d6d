import * as z from "zod";
import { install } from "../api/repository.ts";
import { id, timestamp } from "../fields.ts";
import { sessionEvents, transcriptEntry } from "../sessions/events.ts";
import { checkResult, delivery, taskCode, taskStatus } from "./task.ts";

const ofTry = { try: z.int().describe("The index of the try.") };

const ownEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("task.status"),
    status: taskStatus,
    code: taskCode.optional(),
    reason: z.string().optional(),
  }),
  z.object({ type: z.literal("task.updated") }).describe("Its record has changed in a way that no other event tells."),
  z.object({ type: z.literal("task.message"), id, prompt: z.string() }),
  z.object({ type: z.literal("task.withdrawn"), id }).describe("A queued follow-up was taken back."),
  z.object({ type: z.literal("task.installed"), install }).describe("The install of its base has ended."),
  z.object({ type: z.literal("task.baseline"), check: checkResult }),
  z.object({ type: z.literal("task.delivered"), delivery }),
  z.object({ type: z.literal("try.started"), ...ofTry, sandbox: id, session: id }),
  z.object({ type: z.literal("try.checked"), ...ofTry, check: checkResult }),
]);

const tryEvent = z.discriminatedUnion("type", sessionEvents).and(z.object(ofTry));

export type TaskEventBody = z.infer<typeof ownEvent> | z.infer<typeof tryEvent>;

export const taskEvent = z
  .object({ cursor: z.int(), at: timestamp })
  .and(z.union([ownEvent, tryEvent]))
  .meta({ id: "TaskEvent" });
export type TaskEvent = z.infer<typeof taskEvent>;

export const taskTranscriptEntry = transcriptEntry.and(z.object(ofTry)).meta({ id: "TaskTranscriptEntry" });
export type TaskTranscriptEntry = z.infer<typeof taskTranscriptEntry>;
