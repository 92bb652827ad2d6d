import type { ClientContext, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ModelEndpoint } from "../../../src/protocol/providers.ts";
import type { RunHeader } from "../../../src/protocol/run-header.ts";
import type { ToolCall } from "../tool-call.ts";
import type { History } from "./history/files.ts";

export interface LaunchContext extends Pick<ModelEndpoint, "format" | "provider"> {
  readonly header: RunHeader;
  /** The CLI's `HOME`, which is its alone. */
  readonly home: string;
  /** The id of the session that it is to resume. */
  readonly resume: string | undefined;
  readonly model: string;
  /** Where it must send its model calls: `baseUrl` ends in the format's usual path, such as `/v1`, and `origin` does not. */
  readonly baseUrl: string;
  readonly origin: string;
  /** A free port, on which it can reach a server of its own even in a plan turn. */
  readonly port: number;
  /** The checkout's and the session's. */
  readonly instructions: string;
}

interface Launch {
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** By their paths under `home`. A value that is not text is written as JSON. */
  readonly files: Readonly<Record<string, unknown>>;
  readonly history: History;
  /** Goes in front of the process's first prompt. */
  readonly preamble?: string | undefined;
}

/** All that an agent has said of a tool call. */
export interface Call extends ToolCallUpdate {
  readonly firstTitle: string;
}

/** What is particular to one CLI that speaks the Agent Client Protocol. */
export interface AcpCli {
  /** The name of its own instruction file, which it gets beside `AGENTS.md` and `CLAUDE.md`. */
  readonly instructionFile?: string;
  /** It may ask for permission before it has told a call's whole input, which comes with the status `in_progress`. */
  readonly asksBeforeInput?: boolean;
  /** When a prompt fails or is cancelled, it takes the whole turn out of its history, whatever that has changed. */
  readonly forgetsFailedTurns?: boolean;
  launch(context: LaunchContext): Launch;
  /** For a CLI that would take a prompt before the session's MCP servers have started. */
  awaitServers?(agent: ClientContext, sessionId: string): Promise<void>;
  /** What it tells of a call in other places than the protocol's. */
  describe?(
    call: Call,
    header: RunHeader,
  ): Partial<Pick<ToolCall, "tool" | "input">> & { readonly output?: string | undefined; readonly failed?: boolean };
}
