import type { Job } from "../../objects/jobs.ts";
import { inBackground } from "../../objects/log.ts";
import { AGENTS } from "../../protocol/agents.ts";
import { Changes } from "../../protocol/changes.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { TurnEnding } from "../../protocol/sessions/turn.ts";
import type { StopReason } from "../machine/transitions.ts";
import type { Dependencies } from "./dependencies.ts";
import { BUDGET_SPENT, ENDING_ON_STOP, endingOf, failure, timedOut } from "./endings.ts";
import { withNotices } from "./notices.ts";
import type { SessionStore } from "./session-store.ts";
import { TurnChannel, type TurnInput } from "./turn-channel.ts";
import type { OpenTurn } from "./turn-table.ts";

/** While a turn is open, the alarm brings back an object that was reset within this time. */
const WATCH_MS = 3000;
/** How long the last events of a stopped turn may take to arrive. */
const SETTLE_MS = 10_000;

/** Takes each turn from its queue to its end: one at a time in a session, and several in a sandbox. */
export class Runner {
  readonly #deps: Dependencies;
  readonly #store: SessionStore;
  readonly #channel: TurnChannel;
  readonly #watch: Job;
  readonly #preparing = new Map<string, AbortController>();
  readonly #stopping = new Map<string, Promise<void>>();
  readonly #endings = new Changes();

  constructor(deps: Dependencies, store: SessionStore) {
    this.#deps = deps;
    this.#store = store;
    this.#channel = new TurnChannel(deps.harness, {
      onEvent: (event) => {
        store.record(event);
        // Each further try would be refused too.
        if (event.type === "turn.retrying" && deps.egress.budgetSpent())
          inBackground("stopping a turn", this.stop(event.turn, BUDGET_SPENT));
      },
      onSettled: (id, settled) => {
        const open = store.turns.open(id);
        if (open) this.#end(id, endingOf(settled, open.progress, deps.egress.budgetSpent()));
      },
    });
    this.#watch = deps.jobs.define("turns", async () => this.#enforceDeadlines());
    deps.machine.observe({
      busy: () => store.turns.firstOfEachSession().length > 0,
      stopped: (why) => this.#onContainerStopped(why),
    });
    deps.onStart(() => this.#resume());
  }

  enqueue(open: OpenTurn, input: TurnInput): void {
    const { id, session } = open.turn;
    this.#store.turns.add(open);
    this.#channel.keep(open.turn, input);
    this.#deps.events.emit({ type: "turn.queued", session, turn: id });
    this.#advance();
  }

  /** Resolves when the turn has ended, and what it started is gone. */
  stop(id: string, ending: TurnEnding): Promise<void> {
    const stopping = this.#stopping.get(id) ?? this.#stop(id, ending).finally(() => this.#stopping.delete(id));
    this.#stopping.set(id, stopping);
    return stopping;
  }

  /** Ends a session's turns where they are. Its processes are the caller's to end. */
  endAll(session: string, ending: TurnEnding): void {
    for (const id of this.#store.turns.queue(session).toReversed()) this.#end(id, ending);
  }

  /** Forgets a session that has no open turn. */
  async deleteSession(session: string): Promise<void> {
    this.#store.remove(session);
    await this.#channel.deleteSession(session);
  }

  /** Resolves when the turn has ended, or after `timeoutMs`. */
  ended(turn: string, timeoutMs: number): Promise<void> {
    return this.#endings.until(() => !this.#store.turns.open(turn), timeoutMs);
  }

  #advance(): void {
    const first = this.#store.turns.firstOfEachSession();
    const queued = first.filter(({ turn }) => turn.status === "queued");
    for (const { turn, progress } of queued.slice(0, limits.runningTurns - (first.length - queued.length))) {
      const { id, session } = turn;
      const running = { turn: { ...turn, status: "running" as const, startedAt: isoTime(Date.now()) }, progress };
      const { prompt: text, images } = this.#channel.inputOf(turn);
      this.#store.turns.put(running.turn, progress);
      this.#deps.events.emit({ type: "turn.started", session, turn: id });
      this.#store.record({
        type: "message",
        session,
        turn: id,
        id,
        role: "user",
        text,
        images: images.length || undefined,
      });
      this.#begin(running);
    }
  }

  #begin(open: OpenTurn): void {
    const { id } = open.turn;
    const preparing = new AbortController();
    this.#preparing.set(id, preparing);
    inBackground("watching a turn", this.#watch.schedule(Date.now()));
    const beginning = this.#handOver(open, preparing.signal).catch((error: unknown) => {
      const code = PaddockError.from(error)?.code === "limit_exceeded" ? "limit_exceeded" : "container_lost";
      this.#end(id, failure(code, `The turn could not start: ${messageOf(error)}`));
    });
    inBackground(
      "beginning a turn",
      beginning.finally(() => this.#preparing.delete(id)),
    );
  }

  async #handOver({ turn, progress }: OpenTurn, signal: AbortSignal): Promise<void> {
    const { egress, repository, machine } = this.#deps;
    const input = this.#channel.inputOf(turn);
    const { agent, cwd, mode } = input.header;
    const { hasCredential, advice } = await egress.providerStatus(AGENTS[agent].provider);
    if (!hasCredential) return this.#end(turn.id, failure("missing_credential", advice));
    if (egress.budgetSpent()) return this.#end(turn.id, BUDGET_SPENT);
    signal.throwIfAborted();

    const fromRepository = await repository.beforeTurn(cwd, signal);
    await machine.use(async (daemon) => {
      signal.throwIfAborted();
      await this.#channel.prepare(daemon, turn, input);
      signal.throwIfAborted();
      const { lastRollback } = machine.status();
      const isNews = lastRollback?.at !== this.#store.sessions.get(turn.session).knownRollback;
      const prompt = withNotices(input.prompt, { mode, fromRepository, rollback: isNews ? lastRollback : undefined });
      this.#store.turns.put(turn, { ...progress, handedOver: { knownRollback: lastRollback?.at } });
      await this.#channel.handOver(turn, { ...input, prompt });
    });
  }

  async #stop(id: string, ending: TurnEnding): Promise<void> {
    const open = this.#store.turns.open(id);
    if (!open?.progress.handedOver) return this.#end(id, ending);
    const { turn, progress } = open;
    const { stopping = ending } = progress;
    this.#store.turns.put(turn, { ...progress, stopping });
    const daemon = await this.#deps.machine.ifRunning();
    await daemon?.call("agents/stopTurn", { session: turn.session, turn: id });
    await this.ended(id, SETTLE_MS);
    this.#end(id, stopping);
  }

  /** Does nothing to a turn that has ended. */
  #end(id: string, ending: TurnEnding): void {
    const { turns, requests, sessions } = this.#store;
    const open = turns.open(id);
    if (!open) return;
    const { session, status, usage } = open.turn;
    const { handedOver } = open.progress;
    for (const request of status === "running" ? requests.waiting(session) : [])
      this.#store.record({ type: "request.closed", session, turn: id, request: request.id, outcome: "withdrawn" });
    const result = { ...ending, usage: ending.usage ?? usage };
    turns.put({ ...open.turn, ...result, endedAt: isoTime(Date.now()) });
    this.#deps.events.emit({ type: "turn.ended", session, turn: id, ...result });
    // Only then is it sure that the model has heard.
    if (ending.status === "done" && handedOver) sessions.update(session, handedOver);

    this.#preparing.get(id)?.abort();
    inBackground("clearing up after a turn", this.#channel.forget(open.turn));
    if (handedOver) inBackground("planning a save", this.#deps.machine.saveSoon());
    this.#endings.announce();
    this.#advance();
  }

  /** After a crash, the turns that were waiting run. After a sleep, they would only wake the sandbox again. */
  #onContainerStopped(why: StopReason): void {
    const { turns } = this.#store;
    // One that is being prepared is a call that arrived during the stop, and goes ahead in the next container.
    const ending = turns
      .firstOfEachSession()
      .filter(({ turn, progress }) => progress.handedOver || turn.status === "queued" || why === "deleted");
    const queued =
      why === "lost"
        ? []
        : ending.flatMap(({ turn }) => turns.queue(turn.session).slice(turn.status === "queued" ? 0 : 1));
    for (const id of queued.toReversed()) this.#end(id, ENDING_ON_STOP[why]);
    for (const { turn, progress } of ending)
      if (turn.status === "running") this.#end(turn.id, progress.stopping ?? ENDING_ON_STOP[why]);
  }

  /** Stops the turns that are past their time, or whose stop a reset cut off. Returns when to look again. */
  #enforceDeadlines(): number | undefined {
    const first = this.#store.turns.firstOfEachSession();
    let next = Date.now() + WATCH_MS;
    for (const { turn, progress } of first) {
      if (!turn.startedAt) continue;
      const deadline = Date.parse(turn.startedAt) + progress.timeoutMs;
      if (deadline > Date.now() && !progress.stopping) next = Math.min(next, deadline);
      else inBackground("stopping a turn", this.stop(turn.id, timedOut(progress.timeoutMs)));
    }
    return first.length > 0 ? next : undefined;
  }

  async #resume(): Promise<void> {
    const first = this.#store.turns.firstOfEachSession();
    for (const open of first) {
      if (open.progress.handedOver) await this.#channel.resume(open.turn);
      else if (open.turn.status === "running") this.#begin(open);
    }
    if (first.length > 0) await this.#watch.schedule(Date.now());
  }
}
