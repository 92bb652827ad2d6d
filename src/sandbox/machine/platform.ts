import { DirectoryBackup } from "@cloudflare/sandbox";
import { Mutex } from "async-mutex";
import type { Env } from "../../env.ts";
import { inTime } from "../../objects/deadline.ts";
import { DAEMON_PORT } from "../../protocol/daemon/control.ts";
import { GATEWAY_HOST } from "../../protocol/daemon/saved-folders.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { HOUR_MS, MINUTE_MS } from "../../protocol/limits/units.ts";
import { savePrefix } from "../../protocol/save.ts";
import type { WorkerExports } from "../base-services.ts";
import { PausedTime } from "./paused-time.ts";
import type { SaveGrant } from "./save-gateway.ts";

/** The platform's maximum. We decide when a sandbox sleeps, and this must not get there first. */
const INACTIVITY_MS = 6 * HOUR_MS;
const SCRIPT_MS = 2 * MINUTE_MS;

type Gateway = ConstructorParameters<typeof DirectoryBackup>[1];

export interface Image {
  readonly reference: string;
  /** The same for as long as the image's contents are. */
  readonly id: string;
}

interface Options {
  readonly container: Container | undefined;
  readonly env: Pick<Env, "PADDOCK_IMAGE_IDS">;
  readonly exports: WorkerExports;
  readonly identity: { owner: string; sandboxId: string };
}

/** Wraps `ctx.container`. Its calls sometimes never return, so every wait for one goes through `within`. */
export class Platform {
  /** Held while one of the daemon's large replies is read. */
  readonly largeReplies = new Mutex();
  readonly pausedTime = new PausedTime();
  readonly #options: Options;
  readonly #deletion = new AbortController();

  constructor(options: Options) {
    this.#options = options;
  }

  get running(): boolean {
    return this.#options.container?.running ?? false;
  }

  get container(): Container {
    const { container } = this.#options;
    if (!container)
      throw new PaddockError("unavailable", "This deployment has no containers. Check `containers` in wrangler.jsonc.");
    return container;
  }

  /** Aborted, with a `not_found` error, once the sandbox is being deleted. */
  get deletion(): AbortSignal {
    return this.#deletion.signal;
  }

  beginDeletion(): void {
    this.#deletion.abort(new PaddockError("not_found", "The sandbox has been deleted."));
  }

  /** Waits for `work` until `timeoutMs` has passed or the sandbox is deleted. */
  within<T>(timeoutMs: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return inTime(timeoutMs, work, { signal: this.deletion });
  }

  image(name: string): Image {
    const { images } = this.container;
    const reference = Object.hasOwn(images, name) ? images[name] : undefined;
    if (reference === undefined) {
      const message = `image: this deployment has no image ${JSON.stringify(name)}. It has: ${Object.keys(images).join(", ")}.`;
      throw new PaddockError("invalid_argument", message);
    }
    return { reference, id: this.#options.env.PADDOCK_IMAGE_IDS?.[name] ?? reference };
  }

  daemonPort(): Fetcher {
    return this.container.getTcpPort(DAEMON_PORT);
  }

  /** Routes egress and turns off the platform's idle stop. A new container needs it, and so does a new object. */
  async connect(signal: AbortSignal): Promise<void> {
    const egress = this.#options.exports.Egress({ props: this.#options.identity });
    // The first intercept that matches wins, so the backup gateway goes before the catch-alls.
    await this.backups("none", []).intercept();
    signal.throwIfAborted();
    await Promise.all([
      this.container.interceptAllOutboundHttp(egress),
      this.container.interceptOutboundHttps("*", egress),
      this.container.setInactivityTimeout(INACTIVITY_MS),
    ]);
  }

  async destroy(): Promise<void> {
    if (this.running) await inTime(limits.stopMs, () => this.container.destroy());
  }

  /** Runs a program as root and returns its output. It needs no daemon, so it also serves when that has died. */
  run(argv: readonly string[], timeoutMs: number, input?: string): Promise<string> {
    return this.within(timeoutMs, async () => {
      // The platform's `exec` has no time limit of its own.
      const limited = ["/usr/bin/timeout", "--signal=KILL", String(timeoutMs / 1000), ...argv];
      const stdin = input !== undefined && { stdin: new Blob([input]).stream() };
      const process = await this.container.exec(limited, { ...stdin, stderr: "combined" });
      const { exitCode, stdout } = await process.output();
      const output = new TextDecoder().decode(stdout);
      if (exitCode !== 0)
        throw new Error(`a program in the container exited with ${exitCode}: ${output.slice(0, 500).trim()}`);
      return output;
    });
  }

  runScript(script: string): Promise<string> {
    return this.run(["/bin/sh", "-ec", script], SCRIPT_MS);
  }

  /** Opens the save gateway to the container for as long as `work` takes. */
  async granting<T>(grant: Omit<SaveGrant, "owner">, work: () => Promise<T>): Promise<T> {
    const { exports, identity } = this.#options;
    const open = (props: typeof grant): Promise<void> =>
      this.within(SCRIPT_MS, () =>
        this.container.interceptOutboundHttp(
          GATEWAY_HOST,
          exports.SaveGateway({ props: { ...props, owner: identity.owner } }),
        ),
      );
    await open(grant);
    try {
      return await work();
    } finally {
      if (this.running) await open({ secretHash: "", packs: [] });
    }
  }

  /** The archives of one save of format 1. `prefix` is the command line that their helper runs under. */
  backups(saveId: string, prefix: readonly string[]): DirectoryBackup {
    const { container } = this;
    return new DirectoryBackup(
      {
        exec: (argv, options) => container.exec([...prefix, ...argv], options),
        interceptOutboundHttp: (host, binding) => container.interceptOutboundHttp(host, binding),
      },
      this.#options.exports.DirectoryBackupGateway as Gateway,
      { binding: "BACKUPS", prefix: savePrefix(saveId) },
    );
  }
}
