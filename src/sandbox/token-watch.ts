import { inBackground, logError } from "../objects/log.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import type { RemoteRegistry } from "../registry/registry.ts";
import type { Machine } from "./machine/machine.ts";

/** One wait for a token's end. A token that is followed meanwhile joins the next. */
const WAIT_MS = 3 * SECOND_MS;

interface Dependencies {
  readonly registry: Pick<RemoteRegistry, "tokens">;
  readonly machine: Pick<Machine, "ifRunning" | "observe">;
}

/**
 * Has the daemon close a token's terminal sockets and preview visits when that token is revoked or expires.
 * Only the daemon can, as they pass through the Worker unread. Nothing is stored: a reset of the object ends them too.
 */
export class TokenWatch {
  readonly #deps: Dependencies;
  readonly #followed = new Set<string>();
  #watching = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    deps.machine.observe({ stopped: () => this.#followed.clear() });
  }

  /** Which of these tokens have ended. The registry is not asked about one that is being followed. */
  async ended(ids: readonly string[]): Promise<string[]> {
    const unknown = ids.filter((id) => !this.#followed.has(id));
    return unknown.length === 0 ? [] : this.#deps.registry.tokens.ended(unknown);
  }

  /** Call it for a token that has opened a connection. It lasts until the container stops. */
  follow(id: string): void {
    this.#followed.add(id);
    if (!this.#watching) inBackground("watching tokens", this.#watch());
  }

  async #watch(): Promise<void> {
    const { registry, machine } = this.#deps;
    this.#watching = true;
    while (this.#followed.size > 0) {
      try {
        for (const id of await registry.tokens.ended([...this.#followed], WAIT_MS)) {
          await (await machine.ifRunning())?.call("tokens/end", { id });
          this.#followed.delete(id);
        }
      } catch (error) {
        logError("closing the connections of ended tokens failed", error);
        await scheduler.wait(SECOND_MS);
      }
    }
    this.#watching = false;
  }
}
