import { Readable, Writable } from "node:stream";
import { setTimeout as delay, setImmediate as nextTick } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import type { TurnOutcome } from "../../../src/protocol/daemon/agents.ts";
import type { AgentModel } from "../../../src/protocol/sessions/session.ts";
import type { Agent, ConversationFile, Prompt, Setup } from "../adapter.ts";
import type { CliProcess } from "../cli-process.ts";
import { providerFailure } from "../provider-error.ts";
import type { Turn } from "../turn.ts";
import type { AcpCli } from "./cli.ts";
import { JOURNAL } from "./history/journal.ts";
import type { ModelRelay } from "./model-relay.ts";
import { answerIn, blocksOf } from "./prompts.ts";
import { Run } from "./run.ts";

interface Options {
  readonly cli: AcpCli;
  readonly process: CliProcess;
  readonly relay: ModelRelay;
  readonly model: string;
  readonly preamble: string | undefined;
  recordHistory(): Promise<void>;
  keepConversation(): Promise<void>;
}

const GREETING_MS = 120_000;

const EARLY_STOPS: Readonly<Record<string, string>> = {
  max_tokens: "The model reached the most that it can write in one answer.",
  max_turn_requests: "The agent reached the most model calls that it makes in one turn.",
  refusal: "The model refused to go on.",
};

/** A CLI that speaks the Agent Client Protocol, with one session. */
export class AcpAgent implements Agent {
  readonly #options: Options;
  readonly #peer: acp.ClientContext;
  #sessionId = "";
  #preamble: string | undefined;
  #run: Run | undefined;
  /** The session was resumed, or has finished a prompt. */
  #hasBegun = false;
  /** The CLI has dropped a turn from its files, or is about to. Its process ends with that turn. */
  #isForgetting = false;

  constructor(options: Options) {
    const { stdin, stdout } = options.process;
    this.#options = options;
    this.#preamble = options.preamble;
    // Between turns there is no one to tell. That also drops the past, which `session/load` plays again.
    this.#peer = acp
      .client({ name: "paddock" })
      .onNotification("session/update", ({ params }) => this.#run?.update(params.update))
      .onRequest(
        "session/request_permission",
        ({ params }) => this.#run?.permit(params) ?? { outcome: { outcome: "cancelled" } },
      )
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout))).agent;
  }

  get conversation(): ConversationFile {
    return { id: this.#sessionId, file: JOURNAL };
  }

  /** A CLI may be unable to resume a session in which nothing has been said, so none is kept until then. */
  async flush(): Promise<void> {
    if (this.#isForgetting) return;
    if (this.#options.relay.hasAnswered || this.#hasBegun) await this.#options.recordHistory();
  }

  async open({ header, resume, env }: Setup): Promise<void> {
    const { agentCapabilities: can } = await this.#greet();
    const where = { cwd: header.cwd, mcpServers: serversFor(header, env) };
    if (!can?.sessionCapabilities?.resume && !can?.loadSession)
      throw new Error("The agent has neither session/resume nor session/load, so its conversation could not be kept.");
    if (resume) {
      const method = can.sessionCapabilities?.resume ? "session/resume" : "session/load";
      const resuming = this.#peer.request(method, { ...where, sessionId: resume.id });
      await this.#ask(`resume its session in ${header.cwd}`, resuming);
      await nextTick();
      this.#sessionId = resume.id;
      this.#hasBegun = true;
    } else {
      const beginning: Promise<acp.NewSessionResponse> = this.#peer.request("session/new", where);
      this.#sessionId = (await this.#ask("begin a session", beginning)).sessionId;
    }
    if (where.mcpServers.length > 0) await this.#options.cli.awaitServers?.(this.#peer, this.#sessionId);
  }

  async run(prompt: Prompt, turn: Turn): Promise<TurnOutcome> {
    const { cli, relay } = this.#options;
    const run = new Run(turn, cli);
    this.#run = run;
    relay.turn = turn;
    relay.refusal = undefined;
    try {
      let reason = await this.#prompt(blocksOf(prompt, turn.header.schema, this.#preamble));
      this.#preamble = undefined;
      while (run.denials.length > 0 && !turn.isStopped) {
        run.endText();
        reason = await this.#prompt([{ type: "text", text: run.denials.splice(0).join("\n") }]);
      }
      if (turn.isStopped) return await turn.stopped;
      run.endText();
      if (reason === "end_turn") return { status: "done", answer: turn.header.schema && answerIn(turn.text) };
      return { status: "failed", code: "agent_error", reason: EARLY_STOPS[reason] ?? "The agent gave the turn up." };
    } catch (error) {
      if (turn.isStopped) return await turn.stopped;
      if (relay.refusal && !cli.forgetsFailedTurns) return providerFailure(relay.refusal);
      this.#isForgetting = cli.forgetsFailedTurns === true;
      throw error;
    } finally {
      await relay.settled();
      this.#run = undefined;
      relay.turn = undefined;
    }
  }

  async interrupt(): Promise<void> {
    const { cli, relay, keepConversation } = this.#options;
    if (cli.forgetsFailedTurns) {
      await keepConversation();
      this.#isForgetting = true;
    }
    relay.turn?.requests.withdrawAll();
    await this.#peer.notify("session/cancel", { sessionId: this.#sessionId });
  }

  /** The protocol has no list of a provider's models, so this is the one in use. */
  async models(): Promise<AgentModel[]> {
    const { model } = this.#options;
    return [
      {
        id: model,
        name: model,
        description: "Any other of the provider's models will do too.",
        efforts: [],
        isDefault: true,
      },
    ];
  }

  /** A program that does not speak the protocol would else hold the turn until its timeout. */
  async #greet(): Promise<acp.InitializeResponse> {
    const hello: acp.InitializeRequest = { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} };
    const reply = this.#ask("start", this.#peer.request("initialize", hello));
    const answer = await Promise.race([reply, delay(GREETING_MS, undefined, { ref: false })]);
    if (answer) return answer;
    throw new Error(`The agent did not answer in ${GREETING_MS} ms. Does its command speak the Agent Client Protocol?`);
  }

  async #prompt(prompt: acp.ContentBlock[]): Promise<acp.StopReason> {
    const request = this.#peer.request("session/prompt", { sessionId: this.#sessionId, prompt });
    const { stopReason } = await this.#ask("finish the turn", request);
    this.#hasBegun ||= stopReason === "end_turn";
    // The last updates came before the reply, and may still be on their way to their handler.
    await nextTick();
    return stopReason;
  }

  async #ask<T>(what: string, request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (cause) {
      // The connection has closed. How the process ended says more.
      if (!(cause instanceof acp.RequestError))
        return this.#options.process.kill().then(() => this.#options.process.ended);
      const details = cause.data === undefined ? "" : ` ${JSON.stringify(cause.data)}`;
      throw new Error(`The agent could not ${what}: ${cause.message}${details}`, { cause });
    }
  }
}

function serversFor({ mcpServers = {} }: Setup["header"], { HOME = "" }: Setup["env"]): acp.McpServer[] {
  const pairs = (values: Record<string, string> = {}): acp.EnvVariable[] =>
    Object.entries(values).map(([name, value]) => ({ name, value }));
  return Object.entries(mcpServers).map(([name, server]) =>
    "url" in server
      ? { type: "http", name, url: server.url, headers: pairs(server.headers) }
      : { name, command: server.command, args: server.args ?? [], env: pairs({ HOME, ...server.env }) },
  );
}
