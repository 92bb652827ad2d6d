import type { Settings } from "../../protocol/api/sandboxes.ts";
import { messageOf } from "../../protocol/errors.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import type { Save } from "../../protocol/save.ts";
import { DISK_CHECK, type Disk } from "./disk.ts";
import type { Image } from "./platform.ts";
import { Starter, type StarterOptions } from "./starter.ts";
import type { Boot } from "./state.ts";

/** The platform drops a snapshot after 30 days. */
const SNAPSHOT_LIFE_MS = 29 * DAY_MS;
/** Each snapshot keeps those under it alive, and an engine stacks only so many. */
const MAX_SNAPSHOT_DEPTH = 40;
/** It may be gone for good, and there is a backup to turn to. */
const SNAPSHOT_TRIES = 2;

type Way = "snapshot" | "backupOnSnapshot" | "backup";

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
  onRestoreFailed(): void;
}

/** Why the save's snapshot should not be started at all. */
export function whyNoSnapshot(save: Save, image: Pick<Image, "id">, now: number): string | undefined {
  if (!save.snapshot) return "the last save has no snapshot";
  const takenAt = save.format === 2 ? save.snapshot.at : save.at;
  if (save.snapshot.imageId !== image.id) return "the image has changed";
  if (now - takenAt > SNAPSHOT_LIFE_MS) return "the snapshot has expired";
  if (save.snapshot.depth >= MAX_SNAPSHOT_DEPTH) return "the chain of snapshots was due for renewal";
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

  const restoreOn = async (boot: Boot): Promise<Boot> => {
    await disk.restore(save).catch((error: unknown) => {
      options.onRestoreFailed();
      explainAs("the backup could not be restored")(error);
    });
    return boot;
  };
  const fromSnapshot = async (firstProgram?: readonly string[]): Promise<Boot> => {
    if (!save.snapshot) throw new Error("the save has no snapshot");
    const { id, imageId, depth } = save.snapshot;
    const origin = { startup: { instance, containerSnapshot: { id } }, imageId, depth, tries: SNAPSHOT_TRIES };
    return starter.start({ ...origin, firstProgram }).catch(explainAs("the snapshot did not start"));
  };
  const ways = {
    async snapshot(): Promise<Boot> {
      const boot = await fromSnapshot(DISK_CHECK);
      if (await disk.holds(save, boot).catch(explainAs("the snapshot could not be checked"))) return boot;
      throw new Error("the snapshot does not hold the files that were saved");
    },
    /** An older snapshot still has the packages and tools, which would else be installed again. */
    backupOnSnapshot: () => fromSnapshot().then(restoreOn),
    backup: () => fromImage().catch(explainAs("no container started for the backup")).then(restoreOn),
  };

  const { order, passedOver } = waysToTry(save, backupOnly, whyNoSnapshot(save, image, Date.now()));
  const failures: string[] = [];
  for (const way of order) {
    try {
      const source = way === "snapshot" ? way : "backup";
      return { boot: await ways[way](), source, reason: failures[0] ?? passedOver };
    } catch (error) {
      platform.deletion.throwIfAborted();
      failures.push(messageOf(error));
    }
  }
  throw new Error([...new Set(failures)].join(", and "));
}

function waysToTry(save: Save, backupOnly: boolean, unfit: string | undefined): { order: Way[]; passedOver?: string } {
  if (backupOnly) return { order: ["backup"], passedOver: "the backup was asked for" };
  const isCurrent = save.format === 1 || save.snapshot?.root === save.root;
  if (unfit) return { order: isCurrent ? ["backup", "snapshot"] : ["backup"], passedOver: unfit };
  if (isCurrent) return { order: ["snapshot", "backup"] };
  return { order: ["backupOnSnapshot", "backup"], passedOver: "files changed after the snapshot was taken" };
}

function explainAs(what: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`${what} (${messageOf(cause)})`, { cause });
  };
}
