import { inBackground, logError } from "../../objects/log.ts";
import type { Stored } from "../../objects/stored.ts";
import { DAEMON_PROTOCOL, type DaemonStatus } from "../../protocol/daemon/control.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { BaseServices } from "../base-services.ts";
import { DaemonClient } from "./daemon-client.ts";
import type { Platform } from "./platform.ts";
import type { Boot, MachineState } from "./state.ts";
import type { Transitions } from "./transitions.ts";
import { retryTime } from "./upkeep.ts";

/** A daemon whose port refuses is dead. One that is only slow gets this long each time. */
const STATUS_TIMEOUT_MS = 15_000;
const STATUS_ATTEMPTS = 3;
const CRASH = "the container stopped unexpectedly";

interface Options extends Pick<BaseServices, "events" | "record"> {
  readonly platform: Platform;
  readonly state: Stored<MachineState>;
  readonly transitions: Transitions;
  /** Asks for a `check` soon, with no call waiting for it. */
  checkSoon(): Promise<void>;
}

/** Whether the container that the stored state names is really there and answering. Kept in memory only. */
export class Liveness {
  readonly #options: Options;
  /** The boot that this object started or has adopted. */
  #known: Boot | undefined;
  /** Whether that boot takes calls. Not while it is in doubt, outdated or going to sleep. */
  #open = false;

  constructor(options: Options) {
    this.#options = options;
  }

  /** The boot that takes calls, if there is one. */
  open(): Boot | undefined {
    return this.#open && this.#options.platform.running ? this.#known : undefined;
  }

  close(): void {
    this.#open = false;
  }

  started(boot: Boot): void {
    this.#watch(boot);
    this.#open = true;
  }

  stopped(): void {
    this.#known = undefined;
    this.#open = false;
  }

  /** Whether there is a container to look after, or a start that was cut off. */
  needsUpkeep(): boolean {
    const { boot, state } = this.#options.state.value;
    return boot !== undefined || state === "starting" || this.#options.platform.running;
  }

  daemon(boot: Boot, { passive }: { passive: boolean }): DaemonClient {
    const { platform } = this.#options;
    const onUnreachable = (): void => this.#doubt(boot);
    return new DaemonClient(platform, boot.token, { passive, onUnreachable, pausedTime: platform.pausedTime });
  }

  /** Makes the record agree with the container, after a reset, a crash or a broken connection. */
  async check(): Promise<void> {
    const { platform, state, transitions } = this.#options;
    const { boot } = state.value;
    if (!boot) return this.needsUpkeep() ? transitions.abandon() : undefined;
    if (this.open()) return;
    if (!platform.running) return transitions.lose(CRASH);

    if (this.#known !== boot || state.value.saving) await transitions.adopt();
    if (this.#known !== boot) this.#watch(boot);
    this.#open = (await this.status(boot))?.protocol === DAEMON_PROTOCOL;
  }

  /** Asks the daemon. If that stays silent, its container is ended and there is no answer. */
  async status(boot: Boot): Promise<DaemonStatus | undefined> {
    const { platform, record } = this.#options;
    const daemon = new DaemonClient(platform, boot.token, { passive: true });
    for (let attempt = 1; attempt <= STATUS_ATTEMPTS && platform.running; attempt++) {
      try {
        return await daemon.call("status", undefined, { timeoutMs: STATUS_TIMEOUT_MS });
      } catch (error) {
        logError("the daemon did not answer", error, { sandbox: record.value.id, attempt });
        await scheduler.wait(200 * attempt);
      }
    }
    await this.retire(boot, "its daemon stopped answering");
    return undefined;
  }

  /** Ends a container that is of no more use. A save needs no daemon, so its disk can still be kept. */
  async retire(boot: Boot, cause: string): Promise<void> {
    const { platform, state, transitions, events } = this.#options;
    platform.deletion.throwIfAborted();
    this.close();
    if (!platform.running) return transitions.lose(CRASH);
    const { saveFailure } = state.value;
    if (Date.now() < retryTime(saveFailure)) {
      const way = "It is kept until a save works. To give it up, roll back to a checkpoint.";
      throw new PaddockError(
        "unavailable",
        `The container must be replaced, as ${cause}, but could not be saved: ${saveFailure?.message}. ${way}`,
      );
    }
    try {
      await transitions.sleep(boot, "lost");
      events.emit({ type: "sandbox.restarted", cause });
    } catch (error) {
      if (platform.running) throw error;
      await transitions.lose(CRASH);
    }
  }

  #watch(boot: Boot): void {
    this.#known = boot;
    const doubt = (): void => this.#doubt(boot);
    this.#options.platform.container.monitor().then(doubt, doubt);
  }

  /** Takes no more calls until a `check` has shown that the container is still there. */
  #doubt(boot: Boot): void {
    if (this.#known !== boot) return;
    this.close();
    inBackground("planning a check", this.#options.checkSoon());
  }
}
