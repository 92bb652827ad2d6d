import * as z from "zod";
import { commandEnding, type ProgramRequest } from "../api/commands.ts";
import { limits } from "../limits/index.ts";
import { shellWord, shortened } from "../plain-text.ts";

/** What was kept of one output stream, as base64. */
const keptOutput = z.object({ head: z.base64(), omittedBytes: z.int().min(0), tail: z.base64() });
export type KeptOutput = z.infer<typeof keptOutput>;

export const finishedCommand = commandEnding.extend({ stdout: keptOutput, stderr: keptOutput });
export type FinishedCommand = z.infer<typeof finishedCommand>;

/** What the record of a process or a terminal shows of its program. */
export function shownCommand({ command, argv = ["bash"] }: ProgramRequest): string {
  const line = command ?? argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellWord(word))).join(" ");
  return shortened(line, limits.recordedCommandChars);
}
