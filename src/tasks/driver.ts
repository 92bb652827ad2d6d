import { isDeepStrictEqual } from "node:util";
import type { Job, Jobs } from "../objects/jobs.ts";
import { inBackground } from "../objects/log.ts";
import type { Stored } from "../objects/stored.ts";
import { isoTime } from "../protocol/fields.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import type { Announcements } from "./announcements.ts";
import type { Fact } from "./machine/facts.ts";
import { next, nextDeadline } from "./machine/next.ts";
import type { TaskState } from "./machine/state.ts";
import { Runner } from "./runner.ts";
import type { StepServices } from "./sandboxes.ts";
import { withOutput } from "./view.ts";

/** Steps run in memory. While there are any, this brings the object back after a reset, and keeps it from eviction. */
const HEARTBEAT_MS = 10 * SECOND_MS;

interface Parts {
  readonly services: StepServices;
  readonly stored: Stored<TaskState>;
  readonly jobs: Jobs;
  readonly announcements: Announcements;
  latestCursor(): number;
}

/** Joins the state machine to the world: stores each new state with its events, and has the runner follow it. */
export class Driver {
  readonly #parts: Parts;
  readonly #runner: Runner;
  readonly #heartbeat: Job;
  #nextBeat: number | undefined;
  #isStopped = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#runner = new Runner(parts.services);
    this.#heartbeat = parts.jobs.define("heartbeat", async () => {
      this.tell({ type: "tick" });
      this.resume();
      await parts.announcements.send();
      this.#nextBeat = this.#whenNeeded();
      return this.#nextBeat;
    });
  }

  /** Throws if the state machine refuses the fact, and then changes nothing. */
  tell(fact: Fact): void {
    const { stored } = this.#parts;
    if (this.#isStopped) return;
    const before = stored.value;
    const after = next(before, fact, Date.now());
    // The time that has passed is counted with the next change, and is not worth a write of its own.
    if (isDeepStrictEqual({ ...after, workedMs: 0, changedAt: 0 }, { ...before, workedMs: 0, changedAt: 0 })) return;
    stored.update(after);
    this.#emitChanges(before, fact, after);
    this.resume();
  }

  /** Gets under way all that the stored state asks for. */
  resume(): void {
    const { stored, announcements } = this.#parts;
    if (this.#isStopped) return;
    this.#noteTakenUp();
    this.#runner.follow(stored.value.steps);
    inBackground("announcing a task's change", announcements.send());
    const time = this.#whenNeeded();
    if (time === undefined || (this.#nextBeat !== undefined && this.#nextBeat <= time)) return;
    this.#nextBeat = time;
    inBackground("scheduling a task's heartbeat", this.#heartbeat.schedule(time));
  }

  announceStatus(): void {
    const { services, stored, announcements, latestCursor } = this.#parts;
    services.emit({ type: "task.status", ...stored.value.shown });
    announcements.add(latestCursor(), isoTime(Date.now()), stored.value.shown);
  }

  /** Ends every step for good, and then runs `work`. If that fails, the task goes on. */
  async whileStopped(work: () => Promise<void>): Promise<void> {
    this.#isStopped = true;
    await this.#runner.stop();
    await work().catch((error: unknown) => {
      this.#isStopped = false;
      this.resume();
      throw error;
    });
  }

  #noteTakenUp(): void {
    const { services, stored } = this.#parts;
    const id = stored.value.tries.find(({ prompt }) => prompt?.message)?.prompt?.message;
    if (id && !services.records.note("takenUp", id)) services.records.setNote("takenUp", id, true);
  }

  #whenNeeded(): number | undefined {
    const { stored, announcements } = this.#parts;
    const deadline = nextDeadline(stored.value);
    if (stored.value.steps.length === 0 && !announcements.arePending) return deadline;
    return Math.min(Date.now() + HEARTBEAT_MS, deadline ?? Number.POSITIVE_INFINITY);
  }

  #emitChanges(before: TaskState, fact: Fact, after: TaskState): void {
    const { services, latestCursor } = this.#parts;
    const { emit } = services;
    const cursor = latestCursor();
    for (const [index, { sandbox, session, checks }] of after.tries.entries()) {
      const earlier = before.tries[index];
      if (sandbox && session && session !== earlier?.session)
        emit({ type: "try.started", try: index, sandbox, session });
      const check = checks.at(-1);
      if (check && check.id !== earlier?.checks.at(-1)?.id)
        emit({ type: "try.checked", try: index, check: withOutput(services, check) });
    }
    if (after.baseline && !before.baseline)
      emit({ type: "task.baseline", check: withOutput(services, after.baseline) });
    if (fact.type === "done" && fact.do === "deliver" && "delivery" in fact.result)
      emit({ type: "task.delivered", ...fact.result });
    if (JSON.stringify(after.shown) !== JSON.stringify(before.shown)) this.announceStatus();
    if (latestCursor() === cursor) emit({ type: "task.updated" });
  }
}
