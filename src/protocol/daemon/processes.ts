import * as z from "zod";
import { type ProgramRequest, processEnding, type Stdin } from "../api/commands.ts";
import type { LogRange } from "./output-log.ts";

export interface ProcessStart extends ProgramRequest, Stdin {
  readonly openStdin: boolean;
  readonly timeoutMs?: number | undefined;
  readonly keepAwakeMs: number;
  /** Its reader must miss no output, so the process waits whenever that reader falls behind. `processes/unpace` ends that. */
  readonly paced: boolean;
}

export const startedProcess = z.object({ pid: z.int(), cwd: z.string().max(8192) });
export type StartedProcess = z.infer<typeof startedProcess>;

export interface OutputQuery extends LogRange {
  /** How long to wait for output past `after`, or for the end. */
  readonly waitMs?: number;
  /** The caller is the reader that the process waits for, and has received all output before `after`. */
  readonly paced?: boolean;
}

/** The reply waits until the process table's version differs from this one. */
export interface WatchQuery {
  readonly version?: string | undefined;
  readonly waitMs: number;
}

export const processStatuses = z.object({
  /** Changes whenever a process ends, and when the last that it left running does. */
  version: z.string().max(100),
  processes: z.array(
    z.object({
      id: z.string(),
      started: startedProcess.optional(),
      outputBytes: z.int(),
      ending: processEnding.optional(),
      leftRunning: z.boolean(),
    }),
  ),
});
export type ProcessStatuses = z.infer<typeof processStatuses>;

export const portOutcome = z.enum(["listening", "timed_out", "process_gone"]);
export type PortOutcome = z.infer<typeof portOutcome>;
