import { hasSettled, type PaddockClient, PaddockError, type Task, type TaskEvent } from "../../client/index.ts";
import { backOff } from "../../client/transport.ts";
import { screen } from "../output/screen.ts";

export interface Follower {
  /** Each event, once and in order. */
  onEvent?(event: TaskEvent): void;
  /** The record, whenever its status or its requests have changed and the events have caught up. True ends the following. */
  onRecord(task: Task, signal: AbortSignal): Promise<boolean>;
}

/** A connection that died, as while a laptop slept, looks like a quiet task. So a stream this quiet is opened again. */
const QUIET_MS = 30_000;
/** Some ten minutes of them. A computer that sleeps makes none. */
const RECONNECTIONS = 150;
const PASSING = ["unavailable", "interrupted", "internal", "rate_limited"];

/** Whether the task will do no more until someone changes it. One whose agent waits for an answer is still at work. */
export function hasStopped(task: Task): boolean {
  return (
    hasSettled(task) || (task.status === "waiting" && !["approval_needed", "answer_needed"].includes(String(task.code)))
  );
}

/** A place in a task's events, which outlasts lost connections and restarts of the service. */
export class TaskFeed {
  readonly #paddock: PaddockClient;
  readonly #id: string;
  #after: number | undefined;
  #failures = 0;

  /** With no cursor, it starts at the oldest event that is kept. */
  constructor(paddock: PaddockClient, id: string, after: number | undefined) {
    this.#paddock = paddock;
    this.#id = id;
    this.#after = after;
  }

  async follow(follower: Follower, signal = new AbortController().signal): Promise<Task> {
    for (;;) {
      const quiet = new AbortController();
      const timer = setTimeout(() => quiet.abort(), QUIET_MS);
      try {
        const signals = { stop: signal, reads: AbortSignal.any([signal, quiet.signal]) };
        const task = await this.#read(follower, signals, () => timer.refresh());
        if (task) return task;
      } catch (error) {
        signal.throwIfAborted();
        if (!quiet.signal.aborted) await this.#recover(error, signal);
      } finally {
        clearTimeout(timer);
      }
    }
  }

  async #read(
    follower: Follower,
    { stop, reads: signal }: { stop: AbortSignal; reads: AbortSignal },
    heard: () => void,
  ): Promise<Task | undefined> {
    const id = this.#id;
    let task = await this.#paddock.getTask({ id }, { signal });
    if (this.#failures > 0) screen.say("Connected again.");
    this.#failures = 0;
    if (this.#after === task.cursor && (await follower.onRecord(task, stop))) return task;

    for await (const event of await this.#paddock.taskEvents({ id, after: this.#after }, { signal })) {
      heard();
      follower.onEvent?.(event);
      this.#after = event.cursor;
      const isNews = event.cursor > task.cursor && ["task.status", "request.opened"].includes(event.type);
      if (isNews) task = await this.#paddock.getTask({ id }, { signal });
      if (event.cursor === task.cursor && (await follower.onRecord(task, stop))) return task;
    }
    return undefined;
  }

  async #recover(error: unknown, signal: AbortSignal): Promise<void> {
    if (!(error instanceof PaddockError)) throw error;
    if (error.code === "cursor_expired") {
      screen.warn("Some of the task's events are no longer kept.");
      this.#after = undefined;
      return;
    }
    if (!PASSING.includes(error.code) || this.#failures >= RECONNECTIONS) throw error;
    if (this.#failures === 0)
      screen.warn("The connection was lost. The task goes on, and this keeps trying to reach it.");
    await backOff(this.#failures++, signal);
  }
}
