import { resolve } from "node:path";
import {
  type AdapterContext,
  type AdapterSession,
  type AdapterTurn,
  inputText,
  type JsonValue,
} from "agents/harness/container/daemon";
import type { Steering, TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import type { ConversationEntry, ConversationPage } from "../../src/protocol/daemon/conversation.ts";
import { splitRunHeader } from "../../src/protocol/run-header.ts";
import type { Images } from "../../src/protocol/sessions/turn.ts";
import type { Daemon } from "../feature.ts";
import { AgentSupervisor, type IdleAgents } from "./agent-supervisor.ts";
import { checkAnswer } from "./check-answer.ts";
import { clip } from "./clip.ts";
import { ConversationCopy } from "./conversation-copy.ts";
import { ConversationSync } from "./conversation-sync.ts";
import { Turn } from "./turn.ts";
import { TurnRun } from "./turn-run.ts";

/** The most of a running turn's conversation that a crash can lose. */
const COPY_MS = 1000;
const REASON_BYTES = 4000;

type Dependencies = Pick<Daemon, "activity" | "environment"> & { readonly idle: IdleAgents };

interface Opened {
  readonly conversation: ConversationSync;
  readonly supervisor: AgentSupervisor;
}

/** A session's turns in this container. The harness hands them over one at a time. */
export class AgentSession {
  /** For the turn that comes next. */
  images: Images = [];
  readonly #deps: Dependencies;
  /** The conversation as the object sends it, until the first turn takes it. */
  readonly #loaded: ConversationEntry[] = [];
  #hasConversation = false;
  #open: Opened | undefined;
  #current: { run: TurnRun; finished: Promise<unknown> } | undefined;
  /** A turn that was stopped before it got here. */
  #stoppedEarly: string | undefined;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  get supervisor(): AgentSupervisor | undefined {
    return this.#open?.supervisor;
  }

  get run(): TurnRun | undefined {
    return this.#current?.run;
  }

  get hasConversation(): boolean {
    return this.#hasConversation;
  }

  /** A page may come twice, when a turn was cancelled halfway through sending them. */
  loadConversation({ entries, offset, isLast }: ConversationPage): void {
    if (this.#hasConversation) return;
    for (const [index, entry] of entries.entries()) this.#loaded[offset + index] = entry;
    this.#hasConversation = isLast;
  }

  /** If this threw, the harness would leave the turn queued for ever. So all that can fail is in `run`. */
  open(context: AdapterContext): AdapterSession {
    return {
      run: async (turn) => ({ status: "done", text: JSON.stringify(await this.#run(context, turn)) }),
      close: async () => {
        await this.#current?.finished;
        await this.supervisor?.destroy();
      },
    };
  }

  /** False if the turn does not take it. The object then queues it as a turn of its own. */
  async steer(steering: Steering): Promise<boolean> {
    if (this.run?.turn.id !== steering.turn) return false;
    if (this.run.hasReceived(steering)) return true;
    const fits = steering.images.length === 0 || this.#open?.conversation.copy.hasRoomFor(steering.images) === true;
    return fits && this.run.steer(steering);
  }

  /** Resolves when what the turn started is gone. */
  async stop(turn: string): Promise<void> {
    this.#stoppedEarly = turn;
    if (this.#current?.run.turn.id !== turn) return;
    this.#current.run.turn.stop();
    await this.#current.finished;
  }

  async #run(context: AdapterContext, { operationId: id, input, signal }: AdapterTurn): Promise<TurnOutcome> {
    const { header, prompt } = splitRunHeader(inputText(input));
    const images = this.images.splice(0).slice(0, header.images);
    if (id === this.#stoppedEarly) return { status: "stopped" };
    if (images.length < header.images) throw new Error("The prompt's images did not arrive.");
    const { conversation, supervisor } = this.#opened(context);

    const copyTimer = setInterval(() => {
      // After a failure the next try is at the end of the turn.
      if (!conversation.fault && !conversation.isBusy) void conversation.sync();
    }, COPY_MS);
    const turn = new Turn({
      id,
      header,
      grants: conversation.copy,
      read: async (path, maxBytes) => supervisor.current?.home.readOutside(resolve(header.cwd, path), maxBytes) ?? "",
      send: (report) =>
        context.emit({ type: "raw", value: { ...report, session: context.session, turn: id } as JsonValue }),
    });
    const release = this.#deps.activity.hold();
    const run = new TurnRun(turn, { text: prompt, images }, supervisor, conversation);
    signal.addEventListener("abort", () => turn.stop());
    const finished = finish(run, conversation);
    this.#current = { run, finished };
    // What the turn leaves running may go on writing.
    this.#deps.activity.writers.add(
      finished.finally(async () => (await supervisor.current?.process())?.commandsEnded()),
    );
    return finished.finally(() => {
      this.#current = undefined;
      clearInterval(copyTimer);
      release();
    });
  }

  #opened({ session, emit }: AdapterContext): Opened {
    if (this.#open) return this.#open;
    if (!this.#hasConversation) throw new Error("The session's conversation did not arrive.");
    const copy = new ConversationCopy(this.#loaded.splice(0), (update) => emit({ type: "raw", value: update }));
    const conversation = new ConversationSync(copy);
    this.#open = { conversation, supervisor: new AgentSupervisor({ ...this.#deps, session, conversation }) };
    return this.#open;
  }
}

async function finish({ turn, outcome }: TurnRun, conversation: ConversationSync): Promise<TurnOutcome> {
  let ending = await outcome;
  turn.end(ending.status === "done");
  await conversation.sync();
  const isMissing = ending.status === "done" && !conversation.hasBegun;
  const fault = conversation.fault ?? (isMissing ? "Its file is missing." : undefined);
  if (fault && ending.status !== "failed") {
    const reason = `The conversation was not kept. ${fault} The next turn goes on from the last copy.`;
    ending = { status: "failed", code: "agent_error", reason };
  }
  const { schema } = turn.header;
  if (schema && ending.status === "done") ending = checkAnswer(schema, ending.answer);
  const reason = ending.reason && clip(ending.reason, REASON_BYTES).text;
  return { ...ending, reason, text: turn.text, usage: turn.usage };
}
