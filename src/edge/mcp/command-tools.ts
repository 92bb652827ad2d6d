import * as z from "zod";
import { sandboxRoutes } from "../../protocol/api/index.ts";
import { id } from "../../protocol/fields.ts";
import { commandResult } from "./command-result.ts";
import { inSandbox, tool, waitMs } from "./tool.ts";

const exec = sandboxRoutes.execStream.input.shape;
const inProcess = { ...inSandbox, process: id.describe("From run_command.") };

export const commandTools = {
  run_command: tool({
    title: "Run a command",
    description:
      "Run a bash command as an unprivileged user. Each call has a new shell. Check `outcome` and `exitCode`. " +
      "If `outcome` is running, the command goes on: call get_command with its `process` and `cursor`. " +
      "Of long output only the start and the end come back, and `truncated` says so.",
    effect: "changes",
    input: z.strictObject({
      ...inSandbox,
      command: exec.command.unwrap(),
      cwd: exec.cwd,
      env: exec.env,
      stdin: exec.stdin,
      timeoutMs: exec.timeoutMs.describe("The command is stopped after this long."),
      waitMs,
    }),
    async run(paddock, { sandbox, waitMs, ...command }) {
      const deadline = Date.now() + waitMs;
      const events = await paddock.sandbox(sandbox).execStream({ ...command, encoding: "base64" });
      return commandResult(events, { after: 0, deadline });
    },
  }),

  get_command: tool({
    title: "Wait for a command",
    description: "Wait for a command that run_command left running, and report how it stands, with its new output.",
    effect: "reads",
    input: z.strictObject({
      ...inProcess,
      cursor: z.int().min(0).default(0).describe("From the last result. Output before it is left out."),
      waitMs,
    }),
    async run(paddock, { sandbox, process, cursor, waitMs }) {
      const deadline = Date.now() + waitMs;
      // Without `after`, output that is no longer kept is reported as a gap, and not as an error.
      const events = await paddock.sandbox(sandbox).followProcessLogs({ id: process, encoding: "base64" });
      return commandResult(events, { after: cursor, deadline });
    },
  }),

  stop_command: tool({
    title: "Stop a command",
    description: "End a command that run_command left running, and all that it started. get_command has its output.",
    effect: "changes",
    input: z.strictObject(inProcess),
    async run(paddock, { sandbox, process }) {
      const { outcome, exitCode, signal } = await paddock.sandbox(sandbox).killProcess({ id: process });
      return { outcome, exitCode, signal };
    },
  }),
};
