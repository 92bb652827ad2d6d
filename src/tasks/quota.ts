import { PaddockError } from "../protocol/errors.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import type { StepRun, TaskServices } from "./services.ts";

const ASK_MS = 20 * SECOND_MS;
/** While the task has machines awake, one of them may fall idle at any moment. */
const ASK_WHILE_HOLDING_MS = SECOND_MS;
/** If a start is refused this often while the quota has room, some other limit is the cause, and the step fails. */
const REFUSALS = 3;

interface Start<T> {
  /** How many more sandboxes the owner's quota must have room for. */
  readonly sandboxes: number;
  /** Runs once the step has its place in the queue, so that no later task takes the room that it frees. */
  makeRoom?(): Promise<void>;
  /** Puts the task's idle machines to sleep, and says whether any others are awake. */
  sleepIdle(): Promise<boolean>;
  start(): Promise<T>;
}

/**
 * Starts a container once it is this task's turn at the owner's quota. A task that waits holds no idle machine, and a
 * busy one comes to an end by itself, so tries and checks cannot deadlock even on a quota of one.
 */
export async function withinQuota<T>(
  services: TaskServices,
  { step, signal }: StepRun,
  starting: Start<T>,
): Promise<T> {
  const { taskQueue } = services.registry;
  const ticket = { task: services.spec().id, step: step.id, sandboxes: starting.sandboxes };
  const leave = (): Promise<void> => taskQueue.leave(ticket);
  const showQueued = (queued: boolean): void => services.tell({ type: "queued", step: step.id, queued });
  // Leaving also ends a wait that is under way.
  const aborted = new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve(), { once: true }));
  try {
    let hasRoom = await taskQueue.ask(ticket, 0);
    if (starting.makeRoom) hasRoom = await starting.makeRoom().then(() => taskQueue.ask(ticket, 0));
    for (let refusals = 0; ; ) {
      while (!hasRoom) {
        signal.throwIfAborted();
        showQueued(true);
        const waitMs = (await starting.sleepIdle()) ? ASK_WHILE_HOLDING_MS : ASK_MS;
        hasRoom = (await Promise.race([taskQueue.ask(ticket, waitMs), aborted])) ?? false;
      }
      signal.throwIfAborted();
      showQueued(false);
      try {
        return await starting.start();
      } catch (error) {
        if (PaddockError.from(error)?.code !== "limit_exceeded") throw error;
        hasRoom = await taskQueue.ask(ticket, 0);
        if (hasRoom && ++refusals >= REFUSALS) throw error;
      }
    }
  } finally {
    await leave();
  }
}
