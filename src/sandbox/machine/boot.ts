import type { Settings } from "../../protocol/api/sandboxes.ts";
import { messageOf } from "../../protocol/errors.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import type { Save } from "../../protocol/save.ts";
import type { Disk } from "./disk.ts";
import type { Image } from "./platform.ts";
import { Starter, type StarterOptions } from "./starter.ts";
import type { Boot } from "./state.ts";

/** The platform drops a snapshot after 30 days. */
const SNAPSHOT_LIFE_MS = 29 * DAY_MS;
/** Each snapshot keeps those under it alive, and an engine stacks only so many. */
const MAX_SNAPSHOT_DEPTH = 40;
/** It may be gone for good, and there is a backup to turn to. */
const SNAPSHOT_TRIES = 2;

interface Booted {
  readonly boot: Boot;
  readonly source: "image" | "snapshot" | "backup";
  /** Why the other source was not used. */
  readonly reason?: string | undefined;
}

interface Options extends StarterOptions {
  readonly disk: Disk;
  readonly settings: Pick<Settings, "image" | "instance">;
  /** The caller wants to see the backup restore, so the snapshot is not tried. */
  readonly backupOnly: boolean;
}

export function whyBackupComesFirst(save: Save, image: Pick<Image, "id">, now: number): string | undefined {
  const { snapshot, patches = [] } = save;
  if (!snapshot) return "a snapshot would not keep its sparse files or very long paths";
  if (snapshot.imageId !== image.id) return "the image has changed";
  if (now - save.at > SNAPSHOT_LIFE_MS) return "the snapshot has expired";
  if (snapshot.depth >= MAX_SNAPSHOT_DEPTH) return "the chain of snapshots was due for renewal";
  if (patches.length > 0) return "files changed after the snapshot was taken";
  return undefined;
}

/** Starts a container that holds `save`, from whichever of its copies works, or throws. It never settles for a blank one. */
export async function bootWith(save: Save | undefined, options: Options): Promise<Booted> {
  const { platform, disk, settings, backupOnly } = options;
  const { instance } = settings;
  const image = platform.image(settings.image);
  const starter = new Starter(options);
  const fromImage = (): Promise<Boot> =>
    starter.start({ startup: { instance, image: image.reference }, imageId: image.id, depth: 0, tries: Infinity });
  if (!save) return { boot: await fromImage(), source: "image" };

  const sources = {
    async snapshot(): Promise<Boot> {
      if (!save.snapshot) throw new Error("the save has no snapshot");
      const { id, imageId, depth } = save.snapshot;
      let isWhole = Promise.resolve(false);
      const onRunning = (): void => {
        isWhole = disk.holds(save);
        // It is awaited only if this try succeeds.
        void Promise.allSettled([isWhole]);
      };
      const startup = { instance, containerSnapshot: { id } };
      const origin = { startup, imageId, depth, tries: SNAPSHOT_TRIES, onRunning };
      const boot = await starter.start(origin).catch(explainAs("the snapshot did not start"));
      if (await isWhole.catch(explainAs("the snapshot could not be checked"))) return boot;
      throw new Error("the snapshot does not hold the files that were saved");
    },
    async backup(): Promise<Boot> {
      const boot = await fromImage().catch(explainAs("no container started for the backup"));
      await disk.restore(save).catch(explainAs("the backup could not be restored"));
      return boot;
    },
  };

  const passedOver = backupOnly ? "the backup was asked for" : whyBackupComesFirst(save, image, Date.now());
  const order = passedOver ? (["backup", "snapshot"] as const) : (["snapshot", "backup"] as const);
  const failures: string[] = [];
  for (const source of backupOnly ? order.slice(0, 1) : order) {
    try {
      return { boot: await sources[source](), source, reason: failures[0] ?? passedOver };
    } catch (error) {
      platform.deletion.throwIfAborted();
      failures.push(messageOf(error));
    }
  }
  throw new Error(failures.join(", and "));
}

function explainAs(what: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`${what} (${messageOf(cause)})`, { cause });
  };
}
