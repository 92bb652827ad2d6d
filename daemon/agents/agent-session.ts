import {
  type AdapterContext,
  type AdapterSession,
  type AdapterTurn,
  inputText,
  type JsonValue,
} from "agents/harness/container/daemon";
import type { Steering, TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { splitRunHeader } from "../../src/protocol/run-header.ts";
import type { Images } from "../../src/protocol/sessions/turn.ts";
import type { Daemon } from "../feature.ts";
import { AgentSupervisor, type IdleAgents } from "./agent-supervisor.ts";
import { checkAnswer } from "./check-answer.ts";
import { clip } from "./clip.ts";
import { Conversation } from "./conversation.ts";
import { Turn } from "./turn.ts";
import { TurnRun } from "./turn-run.ts";

/** The most of a running turn's conversation that a crash can lose. */
const COPY_MS = 1000;
const REASON_BYTES = 4000;

type Dependencies = Pick<Daemon, "activity" | "environment"> & { readonly idle: IdleAgents };

/** A session's turns in this container. The harness hands them over one at a time. */
export class AgentSession {
  /** For the turn that comes next. */
  images: Images = [];
  readonly #deps: Dependencies;
  #open: { conversation: Conversation; supervisor: AgentSupervisor } | undefined;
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

  /** It must not throw, or the harness would leave the turn queued for ever. So it only hands out `run`. */
  open(context: AdapterContext): AdapterSession {
    return {
      run: async (turn) => ({ status: "done", text: JSON.stringify(await this.#run(context, turn)) }),
      close: async () => {
        await this.#current?.finished;
        await this.supervisor?.destroy();
      },
    };
  }

  /** False if the turn does not take it. It then becomes a turn of its own, which can say why it is refused. */
  async steer(steering: Steering): Promise<boolean> {
    if (this.run?.turn.id !== steering.turn) return false;
    return (
      this.run.hasReceived(steering) ||
      (this.#open?.conversation.hasRoomFor(steering.images) === true && this.run.steer(steering))
    );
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
    if (conversation.isFull()) {
      const reason = `This session's conversation is over ${limits.conversationBytes} bytes. Go on in a new session.`;
      return { status: "failed", code: "limit_exceeded", reason };
    }
    if (!conversation.hasRoomFor(images)) {
      const reason = `These images could take the conversation over ${limits.conversationBytes} bytes. The session can go on: send fewer or smaller ones, or use a new session for them.`;
      return { status: "failed", code: "limit_exceeded", reason };
    }

    const copyTimer = setInterval(() => void conversation.copy(), COPY_MS);
    const turn = new Turn({
      id,
      header,
      grants: conversation,
      send: (report) =>
        context.emit({ type: "raw", value: { ...report, session: context.session, turn: id } as JsonValue }),
    });
    const release = this.#deps.activity.hold();
    const run = new TurnRun(turn, { text: prompt, images }, supervisor);
    signal.addEventListener("abort", () => turn.stop());
    const finished = finish(run, conversation);
    this.#current = { run, finished };
    return finished.finally(() => {
      this.#current = undefined;
      clearInterval(copyTimer);
      release();
    });
  }

  #opened(context: AdapterContext): { conversation: Conversation; supervisor: AgentSupervisor } {
    if (this.#open) return this.#open;
    const conversation = new Conversation(context);
    this.#open = {
      conversation,
      supervisor: new AgentSupervisor({ ...this.#deps, session: context.session, conversation }),
    };
    return this.#open;
  }
}

async function finish({ turn, outcome }: TurnRun, conversation: Conversation): Promise<TurnOutcome> {
  let ending = await outcome;
  turn.end(ending.status === "done");
  try {
    await conversation.copy();
    const isLost = conversation.isInSync
      ? ending.status === "done" && !conversation.hasBegun
      : ending.status !== "failed";
    if (isLost) throw new Error("Its file was removed or rewritten. The next turn goes on from the last copy.");
  } catch (error) {
    ending = { status: "failed", code: "agent_error", reason: `The conversation was not kept. ${messageOf(error)}` };
  }
  const { schema } = turn.header;
  if (schema && ending.status === "done") ending = checkAnswer(schema, ending.answer);
  const reason = ending.reason && clip(ending.reason, REASON_BYTES).text;
  return { ...ending, reason, text: turn.text, usage: turn.usage };
}
