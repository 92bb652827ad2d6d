import { agentStatuses, defaultAgent } from "../../policy/agent-choice.ts";
import type { Actor } from "../../protocol/actor.ts";
import { agentIn, requireSupport } from "../../protocol/agent-table.ts";
import type { AgentStatus } from "../../protocol/api/agents.ts";
import type { TranscriptPage } from "../../protocol/api/sessions.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime, type Page, type Paging } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { RunHeader } from "../../protocol/run-header.ts";
import { type AgentRequest, outcomeOf, type RequestAnswer } from "../../protocol/sessions/request.ts";
import type {
  AgentModel,
  BackgroundTask,
  Session,
  SessionChanges,
  SessionCreation,
  SessionFork,
  SessionSettings,
} from "../../protocol/sessions/session.ts";
import type { Turn, TurnSubmission } from "../../protocol/sessions/turn.ts";
import { validateAnswer } from "./answers.ts";
import { addSessionsToCheckpoints } from "./checkpointing.ts";
import type { Dependencies } from "./dependencies.ts";
import { CANCELLED } from "./endings.ts";
import { Runner } from "./runner.ts";
import { SessionStore } from "./session-store.ts";
import type { SessionRecord } from "./session-table.ts";
import { Submissions } from "./submissions.ts";

/** A sandbox's agent sessions. Only a turn, a worktree or a list of models wakes the sandbox. */
export class Sessions {
  readonly #deps: Dependencies;
  readonly #store: SessionStore;
  readonly #runner: Runner;
  readonly #submissions: Submissions;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#store = new SessionStore(deps);
    this.#runner = new Runner(deps, this.#store);
    this.#submissions = new Submissions(deps, this.#store, this.#runner);
    addSessionsToCheckpoints(deps, this.#store);
  }

  async agents(): Promise<AgentStatus[]> {
    return agentStatuses(this.#deps.agents(), await this.#deps.egress.carried());
  }

  async create({ agent: wanted, ...choices }: SessionCreation): Promise<Session> {
    const agent = wanted ?? defaultAgent(this.#deps.agents(), choices.model, await this.#deps.egress.carried());
    const { cwd } = this.#deps.record.value.settings;
    const settings: SessionSettings = {
      cwd,
      mode: "build",
      approvals: "never",
      requestTimeoutMs: limits.defaultRequestMs,
    };
    return this.#add({ agent, settings, knownRollback: this.#store.sessions.knownRollback() }, choices);
  }

  fork(id: string, choices: SessionFork): Promise<Session> {
    return this.#add({ ...this.#store.sessions.get(id), forkedFrom: id }, choices);
  }

  list(paging: Paging): Page<Session> {
    return this.#store.sessions.page(paging, (record) => this.#describe(record));
  }

  get(id: string): Session {
    return this.#describe(this.#store.sessions.get(id));
  }

  update(id: string, { name, ...changes }: SessionChanges): Session {
    const before = this.#store.sessions.get(id);
    const kept = Object.entries({ ...before.settings, ...changes }).filter(([, value]) => value !== null);
    const settings = Object.fromEntries(kept) as SessionSettings;
    requireSupport(agentIn(this.#deps.agents(), before.agent), settings);
    this.#deps.events.emit({ type: "session.updated", session: id });
    return this.#describe(this.#store.sessions.update(id, { name: name ?? before.name, settings }));
  }

  /** The record goes last, so that a delete which fails can be repeated. */
  async delete(id: string): Promise<void> {
    do {
      this.#runner.endAll(this.#existingId(id), CANCELLED);
      await (await this.#deps.machine.ifRunning())?.call("agents/delete", { session: id });
    } while (this.#store.turns.queue(id).length > 0);
    this.#deps.events.emit({ type: "session.deleted", session: this.#existingId(id) });
    await this.#runner.deleteSession(id);
  }

  submit(session: string, submission: TurnSubmission): Promise<Turn> {
    return this.#submissions.submit(this.#existingId(session), submission);
  }

  turns(session: string, paging: Paging): Page<Turn> {
    return this.#store.turns.page(this.#existingId(session), paging);
  }

  /** Waits up to `waitMs` for it to end. */
  async turn(session: string, id: string, waitMs = 0): Promise<Turn> {
    const turn = this.#store.turns.get(this.#existingId(session), id);
    if (waitMs === 0) return turn;
    await this.#runner.ended(id, waitMs);
    return this.turn(session, id);
  }

  async cancel(session: string, id: string): Promise<Turn> {
    await this.#runner.stop((await this.turn(session, id)).id, CANCELLED);
    return this.turn(session, id);
  }

  transcript(session: string, paging: Paging): TranscriptPage {
    return this.#store.transcripts.page(this.#existingId(session), paging);
  }

  requests(session: string): AgentRequest[] {
    return this.#store.requests.waiting(this.#existingId(session));
  }

  countWaitingRequests(): number {
    return this.#store.requests.countWaiting();
  }

  async answer(session: string, id: string, given: RequestAnswer, by: Actor): Promise<ReturnType<typeof outcomeOf>> {
    const request = this.#store.requests.get(this.#existingId(session), id);
    const body = validateAnswer(request, given);
    const { answerers } = this.#store;
    if (answerers.has(id))
      throw new PaddockError("conflict", "This request is no longer waiting: it is being answered.");
    answerers.set(id, by);
    try {
      const daemon = await this.#deps.machine.ifRunning();
      if (!(await daemon?.call("agents/answer", { session, request: id, answer: body })))
        throw new PaddockError("conflict", "This request is no longer waiting.");
      // The daemon sends this event too, but the caller may list the requests before it has arrived.
      const outcome = outcomeOf(body);
      this.#store.record({ type: "request.closed", session, turn: request.turn, request: id, outcome });
      return outcome;
    } finally {
      answerers.delete(id);
    }
  }

  async models(session: string): Promise<AgentModel[]> {
    const { agent, settings } = this.#store.sessions.get(session);
    const row = agentIn(this.#deps.agents(), agent);
    const { endpoint, advice } = await this.#deps.egress.providerStatus(row, settings.model);
    if (!endpoint && !row.picksOwnModel) throw new PaddockError("missing_credential", advice);
    const body: RunHeader = { ...settings, agent, added: row.added, endpoint, model: endpoint?.model, images: 0 };
    return this.#deps.machine.use((daemon) => daemon.call("agents/models", { session, header: body }));
  }

  async tasks(session: string): Promise<BackgroundTask[]> {
    this.#existingId(session);
    return (await this.#deps.machine.ifRunning())?.call("agents/tasks", { session }) ?? [];
  }

  async stopTask(session: string, task: string): Promise<void> {
    this.#existingId(session);
    if (await (await this.#deps.machine.ifRunning())?.call("agents/stopTask", { session, task })) return;
    throw new PaddockError("not_found", `This session has no background task ${JSON.stringify(task)}.`);
  }

  async #add(
    base: Omit<SessionRecord, "id" | "createdAt">,
    { name, worktree, ...choices }: SessionFork,
  ): Promise<Session> {
    const { repository, events } = this.#deps;
    const { agent, forkedFrom } = base;
    const id = randomId();
    const settings = { ...base.settings, ...choices } as SessionSettings;
    requireSupport(agentIn(this.#deps.agents(), agent), settings);
    this.#store.sessions.checkRoom();
    if (worktree) settings.cwd = await repository.createWorktree(id, settings.cwd);

    const record = { ...base, id, name, settings, createdAt: isoTime(Date.now()) };
    const parent = forkedFrom && this.#existingId(forkedFrom);
    this.#store.sessions.add(record);
    if (parent) {
      this.#store.transcripts.copy(parent, id);
      this.#store.conversations.copy(parent, id);
    }
    events.emit({ type: "session.created", session: id, agent });
    return this.#describe(record);
  }

  #existingId(session: string): string {
    return this.#store.sessions.get(session).id;
  }

  #describe({ id, name, agent, createdAt, forkedFrom, settings }: SessionRecord): Session {
    const busy = this.#store.requests.waiting(id).length > 0 ? "waiting" : "running";
    const status = this.#store.turns.queue(id).length > 0 ? busy : "idle";
    return { id, name, agent, status, createdAt, forkedFrom, ...settings };
  }
}
