import type { Changes } from "../protocol/changes.ts";
import { MINUTE_MS } from "../protocol/limits/units.ts";

/** A task asks again well within this. One that has not is gone, and must not hold up those behind it. */
const TICKET_MS = 2 * MINUTE_MS;

/** One step of one task that wants to start a container. */
export interface Ticket {
  readonly task: string;
  readonly step: string;
  /** The room for new sandboxes that it needs: none to wake one, and two for a try, whose check will need the other. */
  readonly sandboxes: number;
}

interface Waiter extends Ticket {
  readonly position: number;
  readonly askedAt: number;
}

interface Services {
  readonly tasks: { position(id: string): number | undefined };
  readonly sandboxes: { readonly changes: Changes; room(): { running: number; sandboxes: number } };
}

/**
 * Lets tasks at the owner's quota, the oldest first. It promises nothing: the quota itself still refuses a start too
 * many. So it is kept in memory, and after a reset it forms again as the tasks ask.
 */
export class TaskQueue {
  readonly #services: Services;
  /** Within a task, in the order in which they first asked. */
  readonly #waiters = new Map<string, Waiter>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** Joins the queue if need be, and says whether there is room for this ticket and for all that are ahead of it. */
  async ask(ticket: Ticket, waitMs: number): Promise<boolean> {
    const { tasks, sandboxes } = this.#services;
    const key = keyOf(ticket);
    this.#waiters.set(key, { ...ticket, position: tasks.position(ticket.task) ?? 0, askedAt: Date.now() });
    if (waitMs > 0) await sandboxes.changes.until(() => !this.#waiters.has(key) || this.#hasRoom(key), waitMs);
    return this.#hasRoom(key);
  }

  leave(ticket: Ticket): void {
    this.#waiters.delete(keyOf(ticket));
    this.#services.sandboxes.changes.announce();
  }

  #hasRoom(key: string): boolean {
    const own = this.#waiters.get(key);
    const room = this.#services.sandboxes.room();
    let hasPassedOwn = false;
    for (const [otherKey, other] of this.#waiters) {
      if (!own || room.running <= 0) return false;
      hasPassedOwn ||= otherKey === key;
      if (Date.now() - other.askedAt > TICKET_MS) this.#waiters.delete(otherKey);
      const isAhead = other.position < own.position || (other.position === own.position && !hasPassedOwn);
      // One that waits for a sandbox to be deleted does not hold up a task that could go on and delete its own.
      if (!isAhead || other.sandboxes > Math.max(room.sandboxes, 0)) continue;
      room.running--;
      if (other.sandboxes > 0) room.sandboxes--;
    }
    return own !== undefined && room.running > 0 && own.sandboxes <= Math.max(room.sandboxes, 0);
  }
}

function keyOf({ task, step }: Ticket): string {
  return `${task}:${step}`;
}
