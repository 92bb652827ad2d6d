import type { TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";
import type { AgentModel, BackgroundTask } from "../../src/protocol/sessions/session.ts";
import type { Images } from "../../src/protocol/sessions/turn.ts";
import type { CliProcess } from "./cli-process.ts";
import type { Turn } from "./turn.ts";

export interface Prompt {
  readonly text: string;
  readonly images: Images;
}

/** Where a CLI keeps a conversation: one file under its home, which only ever gains lines. */
export interface ConversationFile {
  readonly id: string;
  readonly file: string;
}

/** How to read the lines of a CLI's conversation file. */
export interface ConversationFormat {
  /** Whether a line is worth copying. */
  isNeeded(line: string): boolean;
  /** Whether a line records a compaction: the CLI has put a summary in the place of what came before. */
  isCompaction(line: string): boolean;
  /** The lines that are still needed to resume after the last compaction. All of them, if there was none. */
  dropCompacted(lines: string[]): string[];
}

export interface Setup {
  readonly header: RunHeader;
  /** A folder for this process alone. It holds nothing but the conversation to resume. */
  readonly home: string;
  readonly resume: ConversationFile | undefined;
  /** The sandbox's variables. */
  readonly env: Readonly<Record<string, string>>;
  /** The start of a file in the sandbox. Empty if the agent's user cannot read it. */
  read(path: string, maxBytes: number): Promise<string>;
  /** Writes a file under `home`. */
  write(file: string, content: string): Promise<void>;
  /** Copies the conversation out now, which else happens about once a second. */
  keepConversation(): Promise<void>;
  /** Runs a short program as the agent's user. */
  run(argv: readonly string[]): Promise<void>;
  /** Starts the CLI as the right user and in the session's folder. Even a planner can connect to `ports`. */
  spawn(argv: readonly string[], env: Readonly<Record<string, string>>, ports?: readonly number[]): CliProcess;
}

/** All that is particular to one agent. */
export interface Adapter {
  /** The settings of a turn that are arguments of its process, so that a change needs a new one. */
  readonly fixedAtStart: readonly ("schema" | "model")[];
  readonly conversationFormat: ConversationFormat;
  /** Resolves once the CLI is ready for a prompt. */
  start(setup: Setup): Promise<Agent>;
}

/** A running CLI. Its caller watches the process, so no call here need notice that it has died. What it lacks, its row says. */
export interface Agent {
  readonly conversation: ConversationFile;
  /** Brings the conversation's file up to date, if the CLI does not write it itself. */
  flush?(): Promise<void>;
  /** Reports to `turn` as it goes. */
  run(prompt: Prompt, turn: Turn): Promise<TurnOutcome>;
  /** Has the CLI compact its conversation now. It reports usage to `turn`, and is interrupted as `run` is. */
  compact?(turn: Turn): Promise<TurnOutcome>;
  /** False if it came too late, and the agent will never see it. */
  steer?(prompt: Prompt): Promise<boolean>;
  /** Makes `run` resolve soon. */
  interrupt(): Promise<void>;
  models(): Promise<AgentModel[]>;
  tasks?(): Promise<BackgroundTask[]>;
  stopTask?(id: string): Promise<void>;
}
