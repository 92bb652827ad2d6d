import * as z from "zod";
import type { Job } from "../../objects/jobs.ts";
import { inBackground } from "../../objects/log.ts";
import { agentIn } from "../../protocol/agent-table.ts";
import { Changes } from "../../protocol/changes.ts";
import { conversationUpdate } from "../../protocol/daemon/conversation.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { withRunHeader } from "../../protocol/run-header.ts";
import { agentEvent } from "../../protocol/sessions/events.ts";
import type { TurnEnding } from "../../protocol/sessions/turn.ts";
import type { StopReason } from "../machine/transitions.ts";
import type { Dependencies } from "./dependencies.ts";
import { ENDING_ON_STOP, endingOf, failure, timedOut } from "./endings.ts";
import { withNotices } from "./notices.ts";
import { prepareDaemon } from "./prepare-daemon.ts";
import { sandboxNote } from "./sandbox-note.ts";
import type { SessionStore } from "./session-store.ts";
import type { TurnInput } from "./turn-input-table.ts";
import type { OpenTurn } from "./turn-table.ts";

/** While a turn is open, an alarm fires this often, so that an object that was reset starts again. */
const WATCH_MS = 3000;
/** How long the last events of a stopped turn may take to arrive. */
const SETTLE_MS = 10_000;

const daemonMessage = z.union([agentEvent, conversationUpdate]);

/** Takes each turn from its queue to its end: one at a time in a session, and several in a sandbox. */
export class Runner {
  readonly #deps: Dependencies;
  readonly #store: SessionStore;
  readonly #watch: Job;
  readonly #preparing = new Map<string, AbortController>();
  readonly #stopping = new Map<string, Promise<void>>();
  readonly #endings = new Changes();

  constructor(deps: Dependencies, store: SessionStore) {
    this.#deps = deps;
    this.#store = store;
    deps.harness.listen({
      onMessage: (session, message) => {
        const event = daemonMessage.parse(message);
        if (event.type === "conversation") return store.conversations.update(session, event);
        store.record(event);
        // The CLI is retrying a call that the budget refused, and would be refused each time.
        const refusal = event.type === "turn.retrying" && deps.spending.refusal();
        if (refusal) inBackground("stopping a turn", this.stop(event.turn, failure("budget_exceeded", refusal)));
      },
      onSettled: (id, settled) => {
        const open = store.turns.open(id);
        if (open) this.#end(id, endingOf(settled, open.progress, deps.spending.refusal()));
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
    this.#store.inputs.add(id, input);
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
    await this.#deps.harness.forgetSession(session);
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
      const { prompt: text, images } = this.#store.inputs.get(id);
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
      const cause = PaddockError.from(error)?.code;
      const code = cause === "limit_exceeded" || cause === "setup_failed" ? cause : "container_lost";
      this.#end(id, failure(code, `The turn could not start: ${messageOf(error)}`));
    });
    inBackground(
      "beginning a turn",
      beginning.finally(() => this.#preparing.delete(id)),
    );
  }

  async #handOver({ turn, progress }: OpenTurn, signal: AbortSignal): Promise<void> {
    const { agents, egress, spending, repository, environment, machine, harness } = this.#deps;
    const input = this.#store.inputs.get(turn.id);
    const { cwd, mode, model } = input.header;
    const agent = agentIn(agents(), input.header.agent);
    const { endpoint, advice } = await egress.providerStatus(agent, model);
    if (!endpoint) return this.#end(turn.id, failure("missing_credential", advice));
    const refusal = spending.beforeTurn();
    if (refusal) return this.#end(turn.id, failure("budget_exceeded", refusal));
    signal.throwIfAborted();

    const fromRepository = await repository.beforeTurn(cwd, signal);
    signal.throwIfAborted();
    const fromEnvironment = await environment.beforeTurn();
    const resolved = environment.resolved();
    const browser = resolved.browser && agent.capabilities.mcpServers;
    const note = sandboxNote({ environment: { ...resolved, browser }, ...(await egress.reach()) });
    const knownNote = await sha256Hex(note);
    await machine.use(async (daemon) => {
      signal.throwIfAborted();
      await prepareDaemon(daemon, this.#store.conversations, turn.session, input.images);
      signal.throwIfAborted();
      const { lastRollback } = machine.status();
      const told = this.#store.sessions.get(turn.session);
      const prompt = withNotices(input.prompt, {
        mode,
        fromRepository,
        fromEnvironment,
        rollback: lastRollback?.at === told.knownRollback ? undefined : lastRollback,
        newNote: (told.knownNote ?? knownNote) === knownNote ? undefined : note,
      });
      this.#store.turns.put(turn, { ...progress, handedOver: { knownRollback: lastRollback?.at, knownNote } });
      const header = { ...input.header, added: agent.added, endpoint, model: endpoint.model, note, browser };
      await harness.sendTurn(turn, withRunHeader(header, prompt));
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
    const { turns, inputs, requests, sessions } = this.#store;
    const open = turns.open(id);
    if (!open) return;
    const { session, status, usage } = open.turn;
    const { handedOver } = open.progress;
    for (const request of status === "running" ? requests.waiting(session) : [])
      this.#store.record({ type: "request.closed", session, turn: id, request: request.id, outcome: "withdrawn" });
    const result = { ...ending, usage: ending.usage ?? usage };
    turns.put({ ...open.turn, ...result, endedAt: isoTime(Date.now()) });
    inputs.remove(id);
    this.#deps.events.emit({ type: "turn.ended", session, turn: id, ...result });
    // A notice is repeated until a turn succeeds, since only then has the model surely read it.
    if (ending.status === "done" && handedOver) sessions.update(session, handedOver);

    this.#preparing.get(id)?.abort();
    inBackground("clearing up after a turn", this.#deps.harness.forgetTurn(open.turn));
    if (handedOver) inBackground("planning a save", this.#deps.machine.saveSoon());
    this.#endings.announce();
    this.#advance();
  }

  /** After a crash, the turns that were waiting run. After a sleep, they would only wake the sandbox again. */
  #onContainerStopped(why: StopReason): void {
    const { turns } = this.#store;
    // A turn that has not been handed over yet arrived during the stop. It goes ahead in the next container.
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
      const startedAt = Date.parse(turn.startedAt);
      const deadline = startedAt + progress.timeoutMs + this.#deps.machine.pausedMsSince(startedAt);
      if (deadline > Date.now() && !progress.stopping) next = Math.min(next, deadline);
      else inBackground("stopping a turn", this.stop(turn.id, timedOut(progress.timeoutMs)));
    }
    return first.length > 0 ? next : undefined;
  }

  async #resume(): Promise<void> {
    const first = this.#store.turns.firstOfEachSession();
    for (const open of first) {
      if (open.progress.handedOver) await this.#deps.harness.resumeTurn(open.turn);
      else if (open.turn.status === "running") this.#begin(open);
    }
    if (first.length > 0) await this.#watch.schedule(Date.now());
  }
}
