import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS, SECOND_MS } from "./units.ts";

export const commandLimits = {
  /** A command line, or the whole of `argv`. Linux takes no longer argument; use `stdin` for more. */
  commandBytes: 120 * KIB,
  /** A command's `stdin`, or the input that a process or a terminal has been sent and has not yet read. */
  stdinBytes: 8 * MIB,
  /** Each of stdout and stderr, unless `maxOutputBytes` says otherwise. */
  defaultOutputBytes: MIB,
  /** Each of stdout and stderr in a buffered reply. */
  outputBytes: 6 * MIB,
  /** A command's time, unless `timeoutMs` says otherwise. */
  defaultCommandMs: 10 * MINUTE_MS,
  /** The longest `timeoutMs` or `keepAwakeMs` of a command or a process. */
  commandMs: DAY_MS,
  /** How long a process holds its sandbox awake, unless `keepAwakeMs` or `timeoutMs` says otherwise. */
  defaultKeepAwakeMs: HOUR_MS,
  /** Buffered commands that run at once in a sandbox. */
  runningCommands: 256,
  /** The `stdin` of all buffered commands that run at once in a sandbox. */
  runningStdinBytes: 16 * MIB,
  /** Processes and streamed commands that run at once in a sandbox. As many ended ones keep their whole log. */
  runningProcesses: 64,
  /** Records of processes in a sandbox. The oldest that have ended go first. */
  processRecords: 256,
  /** How much of a command line is shown in the record of a process or a terminal. */
  recordedCommandChars: 1000,
  /** The log of a process, while its sandbox is awake. The oldest output goes first. */
  processLogBytes: 2 * MIB,
  /** Pieces in that log. Each change between stdout and stderr starts one. */
  processLogPieces: 16_384,
  /** The end of a process's log that is still there after a sleep or a crash. */
  storedLogBytes: 128 * KIB,
  /** Output in one page of a log. */
  logPageBytes: MIB,
  /** A wait for a process or a port, unless `timeoutMs` says otherwise. */
  defaultProcessWaitMs: MINUTE_MS,
  /** A wait for a process or a port, or the time that a process is given to end before it is killed. */
  processWaitMs: HOUR_MS,
  /** Terminals in a sandbox. One that has ended makes way for a new one. */
  terminals: 16,
  /** Clients attached to one terminal. */
  terminalClients: 16,
  /** A terminal's columns, and its rows. */
  terminalCells: 1000,
  /** A terminal's newest output since its last resize, of which a client that attaches gets at least this much byte for byte. */
  scrollbackBytes: 256 * KIB,
  /** Lines above the screen in the picture that stands for a terminal's older output. */
  scrollbackLines: 2000,
  /** That picture. The oldest lines go first. */
  terminalPictureBytes: MIB,
  /** The heap of the emulator that makes a picture. Output that needs more gives a blank one. */
  terminalEmulatorBytes: 128 * MIB,
  /** The time that the emulator has for one picture. */
  terminalEmulatorMs: 10 * SECOND_MS,
  /** The longest that Paddock's own clients leave a terminal's socket silent, so that Cloudflare keeps it open. */
  terminalKeepAliveMs: 30 * SECOND_MS,
  /** One message to a terminal. */
  terminalMessageBytes: MIB,
  /** How far a terminal's client may fall behind the others before it is dropped. */
  terminalBacklogBytes: 4 * MIB,
  /** How long processes get between SIGTERM and SIGKILL, when their time runs out or their turn is cancelled. */
  terminationGraceMs: 2 * SECOND_MS,
} as const;
