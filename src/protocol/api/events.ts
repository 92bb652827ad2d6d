import * as z from "zod";
import { id, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { commandEvents } from "./commands.ts";
import { environmentEvents } from "./environment.ts";
import { repositoryEvents } from "./repository.ts";
import { sandboxState } from "./sandboxes.ts";
import { sessionEvents } from "./sessions.ts";

const eventBody = z.discriminatedUnion("type", [
  z.object({ type: z.literal("sandbox.state"), state: sandboxState, failure: z.string().optional() }),
  z.object({
    type: z.literal("sandbox.restored"),
    source: z.enum(["snapshot", "backup"]),
    savedAt: timestamp,
    reason: z.string().optional(),
  }),
  z.object({ type: z.literal("sandbox.start_retried"), reason: z.string() }),
  z.object({ type: z.literal("sandbox.saved"), savedAt: timestamp }),
  z.object({ type: z.literal("sandbox.save_failed"), message: z.string() }),
  z.object({ type: z.literal("sandbox.restarted"), cause: z.string() }),
  z.object({ type: z.literal("sandbox.rolled_back"), to: timestamp, cause: z.string() }),
  z.object({ type: z.literal("checkpoint.created"), checkpoint: id }),
  z.object({ type: z.literal("sandbox.updated") }).describe("Its name or settings have changed."),
  z.object({ type: z.literal("preview.created"), preview: id }),
  z.object({ type: z.literal("preview.revoked"), preview: id }),
  ...commandEvents,
  ...sessionEvents,
  ...repositoryEvents,
  ...environmentEvents,
]);
export type EventBody = z.infer<typeof eventBody>;

const sandboxEvent = z.object({ cursor: z.int(), at: timestamp }).and(eventBody).meta({ id: "Event" });
export type SandboxEvent = z.infer<typeof sandboxEvent>;

export const eventQuery = z.strictObject({
  after: z.int().min(0).optional().describe("The last cursor seen. Without one, it starts at the oldest event kept."),
  lastEventId: z.int().min(0).optional().describe("As `after`, and wins over it."),
  tail: z.int().min(0).max(limits.events).optional().describe("Without a cursor, start this many events from the end."),
  session: id.optional().describe("Only this session's events."),
  follow: z.boolean().default(true).describe("If false, it ends at the newest event."),
});
export type EventQuery = z.output<typeof eventQuery>;

export const eventRoutes = {
  events: {
    method: "GET",
    path: "/events",
    summary: "The sandbox's events, in order",
    reply: "events",
    headers: { lastEventId: "Last-Event-ID" },
    input: eventQuery,
    output: sandboxEvent,
  },
} as const satisfies Routes;
