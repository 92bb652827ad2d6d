import * as z from "zod";
import { type ProgramRequest, processEnding, type Stdin } from "../api/commands.ts";
import type { LogRange } from "./output-log.ts";

export interface ProcessStart extends ProgramRequest, Stdin {
  readonly openStdin: boolean;
  readonly timeoutMs?: number | undefined;
  readonly keepAwakeMs: number;
  /** It has a reader that must miss nothing, and waits for it until `processes/unpace`. */
  readonly paced: boolean;
}

export const startedProcess = z.object({ pid: z.int(), cwd: z.string().max(8192) });
export type StartedProcess = z.infer<typeof startedProcess>;

export interface OutputQuery extends LogRange {
  /** How long to wait for output past `after`, or for the end. */
  readonly waitMs?: number;
  /** It comes from the reader that sets the pace, which has all that lies before `after`. */
  readonly paced?: boolean;
}

/** The reply waits while `version` is still the table's. */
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
