import * as z from "zod";
import { atMostBytes, byteLength, env, id, name, systemText, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { commandAdvisories } from "./repository.ts";

export const encoding = z.enum(["utf8", "base64"]);
export type Encoding = z.infer<typeof encoding>;

export const streamName = z.enum(["stdout", "stderr"]);
export type StreamName = z.infer<typeof streamName>;

/** What to run, and where. */
export const programFields = {
  command: systemText.check(atMostBytes(limits.commandBytes, String)).optional().describe("Run by bash."),
  argv: z
    .array(systemText)
    .min(1)
    .check(atMostBytes(limits.commandBytes, (argv) => argv.join(" ")))
    .optional()
    .describe("A program and its arguments, with no shell."),
  cwd: systemText.min(1).max(4096).optional().describe("Relative paths start at /workspace."),
  env: env.default({}),
};
export type ProgramRequest = z.output<z.ZodObject<typeof programFields>>;

export const oneProgram = z.refine<ProgramRequest>(
  ({ command, argv }) => (command === undefined) !== (argv === undefined),
  "Give either command or argv.",
);

export const stdinFields = {
  stdin: z.string().optional(),
  stdinEncoding: encoding.optional().describe("Of `stdin`: utf8, or base64 for bytes."),
};
export type Stdin = z.output<z.ZodObject<typeof stdinFields>>;

export const validStdin = z.superRefine<Stdin>(({ stdin = "", stdinEncoding }, context) => {
  const refuse = (message: string, params = {}): void =>
    context.addIssue({ code: "custom", path: ["stdin"], message, params });
  // `base64` wraps its lines unless it is told not to.
  const base64 = stdinEncoding === "base64" ? stdin.replaceAll(/\s/g, "") : undefined;
  const bytes = base64 === undefined ? byteLength(stdin) : Math.floor(base64.replace(/==?$/, "").length * 0.75);
  if (bytes > limits.stdinBytes) refuse(`is over the limit of ${limits.stdinBytes} bytes`, { tooLarge: true });
  else if (base64 && (base64.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(base64))) refuse("is not base64");
});

export const commandMs = z.int().min(1).max(limits.commandMs);

const execFields = {
  ...programFields,
  ...stdinFields,
  timeoutMs: commandMs.default(limits.defaultCommandMs),
  encoding: encoding.default("utf8").describe("Of stdout and stderr."),
};

const execRequest = z
  .strictObject({
    ...execFields,
    maxOutputBytes: z.int().min(0).max(limits.outputBytes).default(limits.defaultOutputBytes),
  })
  .check(oneProgram, validStdin);
export type ExecRequest = z.output<typeof execRequest>;

const streamRequest = z
  .strictObject({
    ...execFields,
    openStdin: z.boolean().default(false).describe("Leave stdin open, for writes to the process."),
  })
  .check(oneProgram, validStdin);
export type StreamRequest = z.output<typeof streamRequest>;

export const commandEnding = z.object({
  outcome: z.enum(["exited", "signalled", "timed_out"]),
  exitCode: z.int().nullable().describe("Null unless it exited."),
  signal: z.string().max(20).optional(),
});
export type CommandEnding = z.infer<typeof commandEnding>;

const execResult = commandEnding.extend({
  stdout: z.string(),
  stderr: z.string(),
  truncated: z.boolean().describe("Output was over the cap, and only its start and its end are here."),
  omittedBytes: z.object({ stdout: z.int(), stderr: z.int() }).optional().describe("Present if it was truncated."),
  ...commandAdvisories,
});
export type ExecResult = z.infer<typeof execResult>;

export const processEnding = commandEnding.extend({
  outcome: z
    .enum([...commandEnding.shape.outcome.options, "slept", "lost"])
    .describe("`slept` if the sandbox's sleep ended it, `lost` if a crash or a rollback did."),
});
export type ProcessEnding = z.infer<typeof processEnding>;

export const processRecord = z
  .object({
    id,
    name: name.optional(),
    command: z.string().describe("For display. A long one is cut."),
    cwd: z.string().optional(),
    pid: z.int().optional(),
    state: z.enum(["running", "ended"]),
    ...processEnding.partial({ outcome: true }).shape,
    startedAt: timestamp,
    endedAt: timestamp.optional(),
    leftRunning: z
      .literal(true)
      .optional()
      .describe("It has ended, and something that it started still runs. A kill ends that."),
    keepsAwakeUntil: timestamp.optional().describe("Until then it holds the sandbox awake."),
  })
  .meta({ id: "Process" });
export type ProcessRecord = z.infer<typeof processRecord>;

export const outputChunk = z.object({
  stream: streamName,
  data: z.string(),
  cursor: z.int().describe("Where to go on from. It counts the bytes of both streams."),
});
export type OutputChunk = z.infer<typeof outputChunk>;

export const outputEvent = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("started"), process: processRecord }),
    outputChunk.extend({ type: z.literal("output") }),
    z.object({ type: z.literal("truncated"), omittedBytes: z.int() }),
    processEnding.extend({ type: z.literal("ended"), ...commandAdvisories }),
  ])
  .meta({ id: "OutputEvent" });
export type OutputEvent = z.infer<typeof outputEvent>;

export const commandEvents = [
  z.object({ type: z.literal("process.started"), process: id, name: name.optional() }),
  processEnding.extend({ type: z.literal("process.ended"), process: id }),
] as const;

export const commandRoutes = {
  exec: {
    method: "POST",
    path: "/exec",
    summary: "Run a command to its end",
    largeBody: true,
    input: execRequest,
    output: execResult,
  },
  execStream: {
    method: "POST",
    path: "/exec/stream",
    summary: "Run a command as a process, and stream all of its output",
    reply: "events",
    largeBody: true,
    input: streamRequest,
    output: outputEvent,
  },
} as const satisfies Routes;
