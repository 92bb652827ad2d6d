import { DeadlineError } from "../../objects/deadline.ts";
import {
  BOOT_ID_ENV,
  DAEMON_PROTOCOL,
  DAEMON_TOKEN_ENV,
  type DaemonStatus,
  FIRST_PROGRAM_ENV,
} from "../../protocol/daemon/control.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { shellWord } from "../../protocol/plain-text.ts";
import { DaemonClient } from "./daemon-client.ts";
import type { Platform } from "./platform.ts";
import type { Boot } from "./state.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 10_000;
const STATUS_MS = 10_000;

/** The container started and is of no use, which another try would not change. */
class Unfit extends Error {}

/** What to start a container from. */
interface Origin extends Pick<Boot, "imageId" | "depth"> {
  readonly startup: ContainerStartupOptions;
  readonly tries: number;
  /** Runs as root while the daemon starts, which keeps its output. */
  readonly firstProgram?: readonly string[] | undefined;
}

export interface StarterOptions {
  readonly platform: Platform;
  /** Makes a new container ready for work. */
  prepare(boot: Boot): Promise<void>;
  onRetry(reason: string): void;
}

/**
 * Starts the containers of one wake. The platform turns some starts away and leaves others hanging, so each try has a
 * deadline, and all of them together have `limits.startMs`.
 */
export class Starter {
  readonly #options: StarterOptions;
  #leftMs: number = limits.startMs;

  constructor(options: StarterOptions) {
    this.#options = options;
  }

  async start(origin: Origin): Promise<Boot> {
    const { platform, onRetry } = this.#options;
    let tryMs: number = limits.firstStartTryMs;
    for (let tried = 1; ; tried++) {
      try {
        return await this.#spend(tryMs, (signal) => this.#try(origin, signal));
      } catch (error) {
        // At random, so that the starts that a busy platform turned away do not all come back at once.
        const waitMs = Math.random() * Math.min(FIRST_WAIT_MS * 2 ** (tried - 1), LONGEST_WAIT_MS);
        if (!isWorthRetrying(error) || tried >= origin.tries || this.#leftMs <= LONGEST_WAIT_MS) throw error;
        // It may have been slow, and not stuck.
        if (error instanceof DeadlineError) tryMs *= 2;
        onRetry(messageOf(error));
        this.#leftMs -= waitMs;
        await scheduler.wait(waitMs, { signal: platform.deletion });
      }
    }
  }

  async #spend(timeoutMs: number, work: (signal: AbortSignal) => Promise<Boot>): Promise<Boot> {
    if (this.#leftMs <= 0) throw new Unfit(`the ${limits.startMs} ms for a start are used up`);
    const startedAt = Date.now();
    return this.#options.platform.within(Math.min(timeoutMs, Math.ceil(this.#leftMs)), work).finally(() => {
      this.#leftMs -= Date.now() - startedAt;
    });
  }

  /** A try that was given up may come back to life. It checks `signal` so as not to touch the next try's container. */
  async #try({ startup, imageId, depth, firstProgram = [] }: Origin, signal: AbortSignal): Promise<Boot> {
    const { platform, prepare } = this.#options;
    const [id, token, startedAt] = [randomId(), randomId(52), Date.now()];
    await platform.destroy();
    signal.throwIfAborted();
    const env = {
      [DAEMON_TOKEN_ENV]: token,
      [BOOT_ID_ENV]: id,
      [FIRST_PROGRAM_ENV]: firstProgram.map(shellWord).join(" "),
    };
    platform.container.start({ ...startup, env, enableInternet: false });
    const ended = platform.container.monitor().then(() => "it exited", messageOf);
    await platform.connect(signal);

    const { refusal, protocol, country } = await this.#awaitDaemon(token, ended, signal);
    if (refusal) throw new Unfit(`its daemon refuses to serve: ${refusal}`);
    if (protocol !== DAEMON_PROTOCOL)
      throw new Unfit(`its daemon speaks protocol ${protocol} and this Worker ${DAEMON_PROTOCOL}: rebuild the image`);
    const boot = { id, token, startedAt, imageId, depth, country, hasDiskTool: true };
    await prepare(boot);
    return boot;
  }

  async #awaitDaemon(token: string, ended: Promise<string>, signal: AbortSignal): Promise<DaemonStatus> {
    const { platform } = this.#options;
    const daemon = new DaemonClient(platform, token, { passive: true });
    for (const startedAt = Date.now(); ; await scheduler.wait(10 + (Date.now() - startedAt) / 50)) {
      signal.throwIfAborted();
      const status = await daemon.call("status", undefined, { timeoutMs: STATUS_MS }).catch((error: Error) => error);
      if (!(status instanceof Error)) return status;
      if (!platform.running) throw new Error(`the container stopped: ${await ended}`);
    }
  }
}

/** The platform's failures may pass. One of our own refusals, or the sandbox's deletion, will not. */
function isWorthRetrying(error: unknown): boolean {
  return error instanceof PaddockError
    ? ["unavailable", "interrupted"].includes(error.code)
    : !(error instanceof Unfit);
}
