import { DAY_MS, KIB, MIB, MINUTE_MS, SECOND_MS } from "./units.ts";

export const frontDoorLimits = {
  /** A file or a diff in the result of an MCP tool, and a command's stdout and stderr together. More is cut. */
  toolResultBytes: 64 * KIB,
  /** How much of a command's output an MCP tool reads in one call. Past it, the tool returns a handle to poll. */
  toolOutputReadBytes: 64 * MIB,
  /** A file that the MCP tool `edit_file` changes. */
  toolEditBytes: 4 * MIB,
  /** How long an MCP tool waits for a command or a task, unless `waitMs` says otherwise. Many clients give up after a minute. */
  defaultToolWaitMs: 45 * SECOND_MS,
  /** How long an MCP tool waits for a command or a task. */
  toolWaitMs: 30 * MINUTE_MS,
  /** What the console shows of a file. It can be downloaded whole. */
  consoleTextBytes: 2 * MIB,
  /** What the console shows of the end of a process's log. */
  consoleLogChars: 100_000,
  /** The token in the sign-in link that `npm start` prints. It also ends when that server stops. */
  signInLinkMs: 7 * DAY_MS,
  /** A ticket for attaching to a terminal. */
  socketTokenMs: MINUTE_MS,
} as const;
