import { DirectoryBackup } from "@cloudflare/sandbox";
import { Mutex } from "async-mutex";
import type { Env } from "../../env.ts";
import { DAEMON_PORT } from "../../protocol/daemon/control.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { HOUR_MS } from "../../protocol/limits/units.ts";
import { savePrefix } from "../../protocol/save.ts";
import type { WorkerExports } from "../base-services.ts";

/** The platform's maximum. We decide when a sandbox sleeps, and this must not get there first. */
const INACTIVITY_MS = 6 * HOUR_MS;

/** Part of a script may run as the agent, who could stop it there. */
const DEADLINE = ["/usr/bin/timeout", "--signal=KILL", "120"];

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

/** `ctx.container`, with what must be done to it each time. */
export class Platform {
  /** Held while one of the daemon's large replies is read. */
  readonly largeReplies = new Mutex();
  readonly #options: Options;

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

  /** Needed after each start of the container, and of the object: neither setting outlives either. */
  async connect(): Promise<void> {
    const egress = this.#options.exports.Egress({ props: this.#options.identity });
    // The first intercept that matches wins, so the backup gateway goes before the catch-alls.
    await this.backups("none", []).intercept();
    await Promise.all([
      this.container.interceptAllOutboundHttp(egress),
      this.container.interceptOutboundHttps("*", egress),
      this.container.setInactivityTimeout(INACTIVITY_MS),
    ]);
  }

  async destroy(): Promise<void> {
    if (this.running) await this.container.destroy();
  }

  /** Runs a fixed script as root. It needs no daemon, so it also serves when that has died. */
  async runAsRoot(script: string): Promise<void> {
    const process = await this.container.exec([...DEADLINE, "/bin/sh", "-ec", script], { stderr: "combined" });
    const { exitCode, stdout } = await process.output();
    if (exitCode !== 0)
      throw new Error(
        `A script in the container exited with ${exitCode}: ${new TextDecoder().decode(stdout.slice(0, 500))}`,
      );
  }

  /** The backups of one save. `prefix` is the command line that their helper runs under. */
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
