import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import type {
  EffortLevel,
  HookCallback,
  Query,
  query,
  SDKMessage,
  SDKUserMessage,
} from "@anthropic-ai/claude-agent-sdk";
import type { TurnOutcome } from "../../../src/protocol/daemon/agents.ts";
import type { AgentModel, BackgroundTask } from "../../../src/protocol/sessions/session.ts";
import type { Agent, ConversationFile, Prompt, Setup } from "../adapter.ts";
import type { Turn } from "../turn.ts";
import { outcomeOf, Translator } from "./messages.ts";
import { optionsFor } from "./options.ts";
import { decide } from "./tools.ts";

/** One of our turns. It can span several of Claude's: a late steer, or a subagent's return, starts another. */
interface Run extends PromiseWithResolvers<TurnOutcome> {
  readonly turn: Turn;
  /** The prompts that no result has answered yet. */
  readonly unanswered: Set<string>;
  /** The background tasks that were there before it. */
  readonly earlier: readonly BackgroundTask[];
  /** The folder that each tool call would run in. A request for permission does not say. */
  readonly folders: Map<string, string>;
  outcome?: TurnOutcome;
}

export class ClaudeAgent implements Agent {
  readonly conversation: ConversationFile;
  readonly #input = new PassThrough({ objectMode: true });
  readonly #query: Query;
  readonly #translator = new Translator();
  #chosen: { model: string | undefined; effort?: string | undefined };
  #tasks: BackgroundTask[] = [];
  #run: Run | undefined;
  /** Prompts go out in order, and the first after the turn's model is set. */
  #sending: Promise<unknown> = Promise.resolve();

  constructor(start: typeof query, setup: Setup, conversation: ConversationFile) {
    this.conversation = conversation;
    this.#chosen = { model: setup.header.model };
    const options = optionsFor(setup, conversation.id);
    options.canUseTool = (...call) => decide(this.#run?.turn, this.#run?.folders.get(call[2].toolUseID), ...call);
    const noteFolder: HookCallback = async ({ cwd }, call) => {
      if (call) this.#run?.folders.set(call, cwd);
      return {};
    };
    if (setup.header.approvals === "ask") options.hooks = { PreToolUse: [{ hooks: [noteFolder] }] };
    this.#query = start({ prompt: this.#input, options });
    this.#listen().catch((error: unknown) => this.#run?.reject(error));
  }

  async ready(): Promise<void> {
    await this.#query.initializationResult();
  }

  run(prompt: Prompt, turn: Turn): Promise<TurnOutcome> {
    return this.#begin(messageFor(prompt), turn);
  }

  compact(turn: Turn): Promise<TurnOutcome> {
    return this.#begin(
      { type: "user", parent_tool_use_id: null, message: { role: "user", content: "/compact" } },
      turn,
    );
  }

  async steer(prompt: Prompt): Promise<boolean> {
    if (this.#run) this.#send(messageFor(prompt), this.#run);
    return this.#run !== undefined;
  }

  async interrupt(): Promise<void> {
    const earlier = this.#run?.earlier ?? this.#tasks;
    await this.#sending;
    await this.#query.interrupt();
    // A subagent runs inside the CLI, so ending the turn's processes would not stop it.
    for (const { id } of this.#tasks) if (!earlier.some((task) => task.id === id)) await this.stopTask(id);
  }

  async models(): Promise<AgentModel[]> {
    return (await this.#query.supportedModels()).map(({ value, displayName, description, supportedEffortLevels }) => ({
      id: value,
      name: displayName,
      description,
      efforts: supportedEffortLevels ?? [],
      isDefault: value === "default",
    }));
  }

  async tasks(): Promise<BackgroundTask[]> {
    return this.#tasks;
  }

  async stopTask(id: string): Promise<void> {
    await this.#query.stopTask(id);
    this.#tasks = this.#tasks.filter((task) => task.id !== id);
  }

  async #choose({ model, effort }: Turn["header"]): Promise<void> {
    if (model !== this.#chosen.model) await this.#query.applyFlagSettings({ model: model ?? "default" });
    if (effort !== this.#chosen.effort)
      await this.#query.applyFlagSettings({ effortLevel: (effort as EffortLevel | undefined) ?? null });
    this.#chosen = { model, effort };
  }

  #begin(message: SDKUserMessage, turn: Turn): Promise<TurnOutcome> {
    const run: Run = {
      turn,
      earlier: this.#tasks,
      unanswered: new Set(),
      folders: new Map(),
      ...Promise.withResolvers(),
    };
    this.#run = run;
    this.#sending = this.#choose(turn.header);
    this.#send(message, run);
    return run.promise;
  }

  #send(message: SDKUserMessage, run: Run): void {
    const uuid = randomUUID();
    run.unanswered.add(uuid);
    this.#sending = this.#sending.then(() => this.#input.write({ ...message, uuid })).catch(run.reject);
  }

  async #listen(): Promise<void> {
    for await (const message of this.#query) {
      if (message.type === "system" && message.subtype === "background_tasks_changed")
        this.#tasks = message.tasks
          .filter(({ ambient }) => !ambient)
          .map(({ task_id, description }) => ({ id: task_id, description }));
      // Claude Code starts a turn of its own when a background task ends. No one would see that turn or limit it.
      const isUnwanted = !this.#run || this.#run.turn.isStopped;
      if (isUnwanted && message.type === "system" && message.subtype === "init") void this.#query.interrupt();
      if (this.#run) this.#advance(this.#run, message);
    }
  }

  #advance(run: Run, message: SDKMessage): void {
    this.#translator.report(message, run.turn);
    if (message.type === "result") {
      for (const uuid of message.user_message_uuids ?? []) run.unanswered.delete(uuid);
      run.outcome = outcomeOf(message, run.turn);
    }
    if (message.type !== "system" || message.subtype !== "session_state_changed" || message.state !== "idle") return;
    if (!run.outcome || run.unanswered.size > 0) return;
    this.#run = undefined;
    run.resolve(run.outcome);
  }
}

function messageFor({ text, images }: Prompt): SDKUserMessage {
  const pictures = images.map(
    ({ mediaType, data }) => ({ type: "image", source: { type: "base64", media_type: mediaType, data } }) as const,
  );
  return {
    type: "user",
    parent_tool_use_id: null,
    // Else a prompt that starts with "/" is a command, and one such as /clear would leave the conversation.
    client_composed: true,
    message: { role: "user", content: [...pictures, { type: "text", text }] },
  };
}
