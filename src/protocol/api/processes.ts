import * as z from "zod";
import { id, name, nothing, page, paging } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import {
  commandMs,
  encoding,
  oneProgram,
  outputChunk,
  outputEvent,
  processRecord,
  programFields,
  stdinFields,
  validStdin,
} from "./commands.ts";

const processRequest = z
  .strictObject({
    ...programFields,
    ...stdinFields,
    name: name.optional().describe("For display."),
    idempotencyKey: id.optional(),
    openStdin: z.boolean().optional().describe("Leave stdin open for writes. True unless `stdin` is given."),
    timeoutMs: commandMs.optional().describe("Without one, it runs until the sandbox sleeps."),
    keepAwakeMs: z
      .int()
      .min(0)
      .max(limits.commandMs)
      .optional()
      .describe("How long it holds the sandbox awake; 0 for not at all. By default `timeoutMs`, if that is given."),
  })
  .check(oneProgram, validStdin);
export type ProcessRequest = z.output<typeof processRequest>;

const processFilter = z.strictObject({ ...paging, state: processRecord.shape.state.optional() });
export type ProcessFilter = z.output<typeof processFilter>;

const waitMs = z.int().min(0).max(limits.processWaitMs);

const SIGNALS = [
  "HUP",
  "INT",
  "QUIT",
  "ABRT",
  "KILL",
  "USR1",
  "USR2",
  "ALRM",
  "TERM",
  "CONT",
  "STOP",
  "TSTP",
  "WINCH",
] as const;

const signalRequest = z.strictObject({
  id,
  signal: z.enum(SIGNALS.map((signal) => `SIG${signal}` as const)).default("SIGTERM"),
  descendants: z.boolean().default(true).describe("If false, only the program itself gets it."),
});
export type SignalRequest = z.output<typeof signalRequest>;

const killRequest = z.strictObject({
  id,
  graceMs: waitMs.default(0).describe("If given, they get SIGTERM and this long to end first."),
});
export type KillRequest = z.output<typeof killRequest>;

const stdinRequest = z
  .strictObject({ id, ...stdinFields, close: z.boolean().default(false).describe("End the input after this.") })
  .check(validStdin);
export type StdinRequest = z.output<typeof stdinRequest>;

const portWait = z.strictObject({
  port: z.int().min(1).max(65_535),
  process: id.optional().describe("Fail at once if this process and its descendants end first."),
  timeoutMs: waitMs.default(limits.defaultProcessWaitMs),
});
export type PortWait = z.output<typeof portWait>;

const cursor = z.int().min(0).optional();
const logFields = {
  id,
  after: cursor.describe("The last cursor seen. Without one, it starts at the oldest output kept."),
  tailBytes: cursor.describe("Without a cursor, start this far from the end."),
  encoding: encoding.default("utf8"),
};

const logQuery = z.strictObject({
  ...logFields,
  maxBytes: z.int().min(1).max(limits.logPageBytes).default(limits.logPageBytes),
});
export type LogQuery = z.output<typeof logQuery>;

const followQuery = z.strictObject({ ...logFields, lastEventId: cursor.describe("As `after`, and wins over it.") });
export type FollowQuery = z.output<typeof followQuery>;

const logPage = z.object({
  items: z.array(outputChunk),
  cursor: z.int().describe("Pass it as `after` for what comes next."),
  truncated: z.boolean().describe("No cursor was given, and there was output before these items."),
  done: z.boolean().describe("The process has ended, and this is the last of its log."),
});
export type LogPage = z.infer<typeof logPage>;

export const processRoutes = {
  startProcess: {
    method: "POST",
    path: "/processes",
    summary: "Start a process in the background",
    status: 201,
    // The idempotency key decides the process's id, so a repeat finds that process even if the first call was cut off.
    headers: { idempotencyKey: "Idempotency-Key" },
    largeBody: true,
    input: processRequest,
    output: processRecord,
  },
  listProcesses: {
    method: "GET",
    path: "/processes",
    summary: "List processes, newest first",
    input: processFilter,
    output: page(processRecord),
  },
  getProcess: {
    method: "GET",
    path: "/processes/{id}",
    summary: "Read a process's record",
    input: z.strictObject({ id }),
    output: processRecord,
  },
  waitForProcess: {
    method: "GET",
    path: "/processes/{id}/wait",
    summary: "Wait until a process has ended",
    input: z.strictObject({ id, timeoutMs: waitMs.default(limits.defaultProcessWaitMs) }),
    output: processRecord,
  },
  signalProcess: {
    method: "POST",
    path: "/processes/{id}/signal",
    summary: "Send a signal to a process and its descendants",
    input: signalRequest,
    output: processRecord,
  },
  killProcess: {
    method: "POST",
    path: "/processes/{id}/kill",
    summary: "Kill a process and every descendant, and reply when they are gone",
    input: killRequest,
    output: processRecord,
  },
  writeStdin: {
    method: "POST",
    path: "/processes/{id}/stdin",
    summary: "Write to a process's stdin, and reply when the pipe has taken it",
    largeBody: true,
    input: stdinRequest,
    output: nothing,
  },
  readProcessLogs: {
    method: "GET",
    path: "/processes/{id}/logs",
    summary: "Read a page of a process's output",
    input: logQuery,
    output: logPage,
  },
  followProcessLogs: {
    method: "GET",
    path: "/processes/{id}/logs/stream",
    summary: "Follow a process's output until it ends",
    reply: "events",
    headers: { lastEventId: "Last-Event-ID" },
    input: followQuery,
    output: outputEvent,
  },
  waitForPort: {
    method: "POST",
    path: "/ports/{port}/wait",
    summary: "Wait until something listens on a TCP port",
    input: portWait,
    output: nothing,
  },
} as const satisfies Routes;
