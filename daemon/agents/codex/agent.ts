import { join, relative } from "node:path";
import { JSONRPCErrorException } from "json-rpc-2.0";
import * as z from "zod";
import type { TurnOutcome } from "../../../src/protocol/daemon/agents.ts";
import type { RunHeader } from "../../../src/protocol/run-header.ts";
import type { AgentModel, BackgroundTask } from "../../../src/protocol/sessions/session.ts";
import type { Agent, ConversationFile, Prompt, Setup } from "../adapter.ts";
import type { CliProcess } from "../cli-process.ts";
import type { Turn } from "../turn.ts";
import { reply } from "./requests.ts";
import { type Attempt, retryWhileBusy } from "./retry.ts";
import { Rpc } from "./rpc.ts";
import { Run, TokenCounter } from "./run.ts";
import { isStrict } from "./schema.ts";

const ignored = z.unknown();
const openedThread = z.object({ thread: z.object({ id: z.string(), path: z.string() }) });
const modelList = z.object({
  data: z.array(
    z.object({
      model: z.string(),
      displayName: z.string(),
      description: z.string(),
      isDefault: z.boolean(),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
    }),
  ),
});
const terminalList = z.object({ data: z.array(z.object({ processId: z.string(), command: z.string() })) });

/**
 * For a session with no approvals. Under Codex's policy "never", a command fails if a checkout's rules want it
 * approved. Under this one Codex asks, and Paddock says yes.
 */
const ASK_ONLY_FOR_RULES = {
  granular: {
    rules: true,
    mcp_elicitations: true,
    sandbox_approval: true,
    skill_approval: false,
    request_permissions: false,
  },
};

export class CodexAgent implements Agent {
  conversation: ConversationFile = { id: "", file: "" };
  readonly #rpc: Rpc;
  readonly #tokens = new TokenCounter();
  #run: Run | undefined;

  constructor(process: CliProcess) {
    this.#rpc = new Rpc(process, {
      onNotification: (method, params) => {
        const usage = method === "thread/tokenUsage/updated" && this.#tokens.gained(params);
        if (usage && this.#run?.hasStarted) this.#run.turn.used(usage);
        this.#run?.notify(method, params);
      },
      onRequest: (method, params) => {
        if (!this.#run) throw new Error("No turn is running.");
        return reply(this.#run, method, params);
      },
      onFault: (error) => this.#run?.ending.reject(error),
    });
  }

  async open({ header, home, resume }: Setup): Promise<void> {
    const client = { clientInfo: { name: "paddock", version: "1" }, capabilities: { experimentalApi: true } };
    await this.#rpc.request("initialize", client, ignored);
    this.#rpc.notify("initialized");
    const settings = threadSettings(header);
    const { thread } = await (resume
      ? this.#rpc.request(
          "thread/resume",
          { ...settings, threadId: resume.id, path: join(home, resume.file), excludeTurns: true },
          openedThread,
        )
      : // In this mode the whole history is in the one file.
        this.#rpc.request("thread/start", { ...settings, historyMode: "legacy" }, openedThread));
    this.conversation = { id: thread.id, file: relative(home, thread.path) };
  }

  async run(prompt: Prompt, turn: Turn): Promise<TurnOutcome> {
    const runs: Run[] = [];
    const outcome = await retryWhileBusy(turn, (isRetry) => {
      const run = this.#newRun(turn);
      runs.push(run);
      // The prompt is in the conversation already, and a turn with no input goes on from there.
      return this.#follow(run, this.#startTurn(isRetry ? undefined : prompt, turn.header));
    });
    if (outcome.status !== "done") return outcome;
    // It may have asked a question and not waited. Our turn goes on with the answer.
    const answers = Promise.all(runs.map((run) => run.unheardAnswers())).then((texts) => texts.join("\n").trim());
    const text = await Promise.race([answers, turn.stopped.then(() => "")]);
    return text ? this.run({ text, images: [] }, turn) : outcome;
  }

  compact(turn: Turn): Promise<TurnOutcome> {
    const params = { threadId: this.conversation.id };
    return retryWhileBusy(turn, () =>
      this.#follow(this.#newRun(turn), this.#rpc.request("thread/compact/start", params, ignored)),
    );
  }

  steer(prompt: Prompt): Promise<boolean> {
    return this.#toRunningTurn("turn/steer", (expectedTurnId) => ({ expectedTurnId, input: inputFor(prompt) }));
  }

  async interrupt(): Promise<void> {
    await this.#toRunningTurn("turn/interrupt", (turnId) => ({ turnId }));
  }

  async models(): Promise<AgentModel[]> {
    const { data } = await this.#rpc.request("model/list", {}, modelList);
    return data.map(({ model, displayName, description, isDefault, supportedReasoningEfforts }) => ({
      id: model,
      name: displayName,
      description,
      efforts: supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort),
      isDefault,
    }));
  }

  async tasks(): Promise<BackgroundTask[]> {
    const params = { threadId: this.conversation.id };
    const { data } = await this.#rpc.request("thread/backgroundTerminals/list", params, terminalList);
    return data.map(({ processId, command }) => ({ id: processId, description: command }));
  }

  async stopTask(processId: string): Promise<void> {
    const params = { threadId: this.conversation.id, processId };
    await this.#rpc.request("thread/backgroundTerminals/terminate", params, ignored);
  }

  #newRun(turn: Turn): Run {
    return new Run(turn, this.conversation.id, (text) => this.steer({ text, images: [] }));
  }

  /** Reports one of Codex's turns, which `starting` has asked for, until it ends. */
  async #follow(run: Run, starting: Promise<unknown>): Promise<Attempt> {
    this.#run = run;
    starting.catch(run.ending.reject);
    const attempt = await run.ending.promise.finally(() => {
      this.#run = undefined;
    });
    // Its subagents would work on where no one sees or limits them.
    for (const [threadId, turnId] of run.subagentTurns) await this.#tryRequest("turn/interrupt", { threadId, turnId });
    return attempt;
  }

  async #startTurn(prompt: Prompt | undefined, { model, effort, schema }: RunHeader): Promise<void> {
    // Codex keeps whatever is left out from the turn before, so all is spelled out.
    const settings = {
      model: model ?? (await this.models()).find(({ isDefault }) => isDefault)?.id,
      reasoning_effort: effort ?? null,
    };
    const asked =
      schema && !isStrict(schema) && `\n\nEnd with only a JSON object of this schema: ${JSON.stringify(schema)}`;
    const params = {
      threadId: this.conversation.id,
      input: prompt ? inputFor({ ...prompt, text: prompt.text + (asked || "") }) : [],
      outputSchema: asked ? undefined : schema,
      collaborationMode: { mode: "default", settings },
      // Its own sandbox needs user namespaces, without which every command fails. The container is the boundary.
      sandboxPolicy: { type: "externalSandbox", networkAccess: "enabled" },
    };
    await this.#rpc.request("turn/start", params, ignored);
  }

  /** False if the turn has ended. */
  async #toRunningTurn(method: string, params: (turnId: string) => object): Promise<boolean> {
    const turnId = this.#run && (await Promise.race([this.#run.started.promise, this.#run.ending.promise]));
    return (
      typeof turnId === "string" && this.#tryRequest(method, { threadId: this.conversation.id, ...params(turnId) })
    );
  }

  /** False if Codex refuses. */
  async #tryRequest(method: string, params: object): Promise<boolean> {
    try {
      await this.#rpc.request(method, params, ignored);
      return true;
    } catch (error) {
      if (error instanceof JSONRPCErrorException) return false;
      throw error;
    }
  }
}

function threadSettings({ cwd, approvals, mcpServers = {} }: RunHeader): object {
  const asks = approvals === "ask";
  const servers = Object.entries(mcpServers).map(([name, server]) => [
    name,
    {
      ...("url" in server ? { url: server.url, http_headers: server.headers } : server),
      // Else a turn starts without the tools of a server that is slow to start.
      required: true,
      default_tools_approval_mode: asks ? "prompt" : "approve",
    },
  ]);
  return {
    cwd,
    approvalPolicy: asks ? "untrusted" : ASK_ONLY_FOR_RULES,
    // A checkout could name a model to answer in the place of Paddock.
    approvalsReviewer: "user",
    // With full access Codex trusts the checkout, whose own rules could then allow commands unasked.
    sandbox: asks ? "read-only" : "danger-full-access",
    config: { mcp_servers: Object.fromEntries(servers) },
  };
}

function inputFor({ text, images }: Prompt): object[] {
  const pictures = images.map(({ mediaType, data }) => ({ type: "image", url: `data:${mediaType};base64,${data}` }));
  return [...pictures, { type: "text", text, text_elements: [] }];
}
