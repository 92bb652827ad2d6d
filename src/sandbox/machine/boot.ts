import type { Settings } from "../../protocol/api/sandboxes.ts";
import { BOOT_ID_ENV, DAEMON_PROTOCOL, DAEMON_TOKEN_ENV } from "../../protocol/daemon/control.ts";
import { messageOf } from "../../protocol/errors.ts";
import { randomId } from "../../protocol/ids.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import type { Save } from "../../protocol/save.ts";
import { DaemonClient } from "./daemon-client.ts";
import type { Disk } from "./disk.ts";
import type { Image, Platform } from "./platform.ts";

/** The platform drops a snapshot after 30 days. */
const SNAPSHOT_LIFE_MS = 29 * DAY_MS;
/** Each snapshot keeps those under it alive, and an engine stacks only so many. */
const MAX_SNAPSHOT_DEPTH = 40;
const START_TIMEOUT_MS = 120_000;
/** A platform that is starting many containers turns some away. They are tried again, spread out, for this long. */
const RETRY_FOR_MS = 120_000;
const LONGEST_PAUSE_MS = 10_000;

/** One life of a container, from its start to its end. */
export interface Boot {
  readonly id: string;
  readonly token: string;
  readonly startedAt: number;
  readonly imageId: string;
  /** How many snapshots its disk stands on. */
  readonly depth: number;
}

/** The container started and is of no use, which another try would not change. */
class Unfit extends Error {}

interface Booted {
  readonly boot: Boot;
  readonly source: "image" | "snapshot" | "backup";
  /** Why the snapshot was passed over. */
  readonly reason?: string;
}

export function whySnapshotIsUnusable(save: Save, image: Pick<Image, "id">, now: number): string | undefined {
  if (save.snapshot.imageId !== image.id) return "the image has changed";
  if (now - save.at > SNAPSHOT_LIFE_MS) return "the snapshot has expired";
  if (save.snapshot.depth >= MAX_SNAPSHOT_DEPTH) return "the chain of snapshots was due for renewal";
  return undefined;
}

/** Starts a container that holds `save`, or throws. It never settles for a blank one. */
export class Booter {
  readonly #platform: Platform;
  readonly #disk: Disk;

  constructor(platform: Platform, disk: Disk) {
    this.#platform = platform;
    this.#disk = disk;
  }

  async boot(save: Save | undefined, { image: imageName, instance }: Settings, skipSnapshot?: string): Promise<Booted> {
    const image = this.#platform.image(imageName);
    if (!save) return { boot: await this.#fromImage(image, instance), source: "image" };

    let reason = skipSnapshot ?? whySnapshotIsUnusable(save, image, Date.now());
    if (reason === undefined) {
      try {
        const options = { instance, containerSnapshot: { id: save.snapshot.id } };
        return { boot: await this.#start(options, save.snapshot), source: "snapshot" };
      } catch (error) {
        reason = `the snapshot did not start (${messageOf(error)})`;
      }
    }
    try {
      const boot = await this.#fromImage(image, instance);
      await this.#disk.restore(save);
      return { boot, source: "backup", reason };
    } catch (cause) {
      throw new Error(`${reason}, and the backup could not be restored (${messageOf(cause)})`, { cause });
    }
  }

  async #fromImage(image: Image, instance: Settings["instance"]): Promise<Boot> {
    const deadline = Date.now() + RETRY_FOR_MS;
    for (let pauseMs = 1000; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        return await this.#start({ instance, image: image.reference }, { imageId: image.id, depth: 0 });
      } catch (error) {
        if (error instanceof Unfit || Date.now() > deadline) throw error;
        await scheduler.wait(Math.random() * pauseMs);
      }
    }
  }

  async #start(options: ContainerStartupOptions, { imageId, depth }: Pick<Boot, "imageId" | "depth">): Promise<Boot> {
    const boot = { id: randomId(), token: randomId(52), startedAt: Date.now(), imageId, depth };
    await this.#platform.destroy();
    const env = { [DAEMON_TOKEN_ENV]: boot.token, [BOOT_ID_ENV]: boot.id };
    this.#platform.container.start({ ...options, env, enableInternet: false });
    const ended = this.#platform.container.monitor().then(() => "it exited", messageOf);
    await this.#platform.connect();
    await this.#awaitDaemon(boot, ended);
    return boot;
  }

  async #awaitDaemon({ token }: Boot, ended: Promise<string>): Promise<void> {
    const daemon = new DaemonClient(this.#platform, token, { passive: true });
    const startedAt = Date.now();
    for (;;) {
      const status = await daemon.call("status", undefined, { timeoutMs: 10_000 }).catch((error: Error) => error);
      if (!(status instanceof Error)) {
        if (status.refusal) throw new Unfit(`its daemon refuses to serve: ${status.refusal}`);
        if (status.protocol === DAEMON_PROTOCOL) return;
        throw new Unfit(
          `its daemon speaks protocol ${status.protocol} and this Worker ${DAEMON_PROTOCOL}: rebuild the image`,
        );
      }
      if (!this.#platform.running) throw new Error(`the container stopped: ${await ended}`);
      const waitedMs = Date.now() - startedAt;
      if (waitedMs > START_TIMEOUT_MS)
        throw new Error(`its daemon did not answer in ${START_TIMEOUT_MS} ms`, { cause: status });
      await scheduler.wait(10 + waitedMs / 50);
    }
  }
}
