import { FROM_NODE_SNAPSHOT, USERS } from "../../protocol/daemon/control.ts";
import { type DiskReply, type DiskRequests, type DiskVerb, diskReplies } from "../../protocol/daemon/disk.ts";
import { ARTIFACTS, WORKSPACE } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { type Backup, type Save, snapshotMarker } from "../../protocol/save.ts";
import { asUser } from "./as-user.ts";
import type { Pause } from "./pause.ts";
import type { Platform, Upload } from "./platform.ts";
import type { Boot } from "./state.ts";

const SAVED_FOLDERS = [WORKSPACE, USERS.agent.home, ARTIFACTS];

// The backup helper takes its lock in the first. Backups are unpacked, and patches packed, in the second. Our
// helpers are in the group that may enter them, and nothing that the agent starts is.
const LOCKS = "/run/sandbox";
const STAGING = "/var/lib/paddock-restore";
const EMPTY_STAGING = `rm -rf ${STAGING}; install -d -m 770 -g backup ${LOCKS} ${STAGING}`;
const SEPARATE_PATCH = `${STAGING}/separate`;
const CHANGES_PATCH = `${STAGING}/changes`;

const CLEAN_ENV = ["/usr/bin/env", "-i", "PATH=/usr/local/bin:/usr/bin:/bin"];
const RESTORER = [...asUser(USERS.agent.uid, "--groups=backup", "-all"), ...CLEAN_ENV];
// The one capability lets it read a file that the agent has made unreadable, which would else be lost.
const ARCHIVER = [...asUser(USERS.agent.uid, "--groups=backup", "-all,+dac_override"), ...CLEAN_ENV];
// It recurses into folders, which may be nested thousands deep.
const DISK_TOOL = [...ARCHIVER, "node", FROM_NODE_SNAPSHOT, "--stack-size=7000", "/opt/paddock/daemon/disk/main.cjs"];
/** A container that 0.1.0 started has no disk tool and no artifacts. It is saved only to be replaced. */
const WITHOUT_SURVEY = { since: undefined, separate: [], empty: [ARTIFACTS] };

interface Options {
  readonly platform: Platform;
  readonly bucket: R2Bucket;
  readonly pause: Pause;
  onUpload(upload: Upload): void;
}

/** Copies a running container's disk out, and back in. */
export class Disk {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  /**
   * Copies the disk while the sandbox works on. If files changed meanwhile, it pauses the sandbox just long
   * enough to copy those again, as a patch. The backups and patches together are then the files of one instant.
   */
  async save(id: string, boot: Boot): Promise<Save> {
    const { platform, pause } = this.#options;
    const at = Date.now();
    await platform.runScript(EMPTY_STAGING);
    const { since, separate, empty } = boot.hasDiskTool ? await this.#tool("survey", {}) : WITHOUT_SURVEY;
    // A snapshot may fill holes and drop long paths, just as a backup does.
    const snapshot = separate.length === 0 ? await this.#snapshot(id, boot) : undefined;
    // Most sandboxes have no artifacts, and a new container has their empty folder already.
    const saved = SAVED_FOLDERS.filter((folder) => folder !== ARTIFACTS || !empty.includes(folder));
    const backups = await this.#backUp(id, saved, separate);
    if (since === undefined) return { format: 2, id, at, snapshot, backups };

    if (separate.length > 0) await this.#tool("packSeparate", { patch: SEPARATE_PATCH, separate });
    const { fingerprint, changed } = await this.#tool("inspect", { since, separate });
    const packed =
      changed && (await pause.during(() => this.#tool("packChanges", { patch: CHANGES_PATCH, since }))).packed;
    const folders = [...(separate.length > 0 ? [SEPARATE_PATCH] : []), ...(packed ? [CHANGES_PATCH] : [])];
    const patches = await this.#backUp(id, folders);
    if (patches.length > 0) await platform.runScript(EMPTY_STAGING);
    const live = changed && !packed;
    return { format: 2, id, at, snapshot, backups, patches, live, fingerprint: changed ? undefined : fingerprint };
  }

  /** Ends the helpers of a save that was cut off, which would hold the backup's lock. */
  async endHelpers(): Promise<void> {
    const helpers = "[/]sandbox-shim directory-backup|[/]daemon/disk/main.cjs";
    await this.#options.platform.runScript(`pkill -KILL -f '${helpers}' || true`);
  }

  /** Whether the container's files are those that were saved, as far as the save can tell. */
  async holds({ fingerprint }: Save): Promise<boolean> {
    return fingerprint === undefined || fingerprint === (await this.#tool("inspect", {})).fingerprint;
  }

  /** Only for a container that has run nothing of the agent's: root moves the folders into place. */
  async restore({ id, backups, patches = [] }: Save): Promise<void> {
    const { platform } = this.#options;
    const restorer = platform.backups(id, RESTORER);
    const unpack = (backup: Backup, dir: string): Promise<void> =>
      platform.within(limits.backupMs, (signal) => restorer.restore(backup, { dir, signal }));

    await platform.runScript(EMPTY_STAGING);
    for (const [index, backup] of backups.entries()) await unpack(backup, `${STAGING}/${index}`);
    await platform.runScript(
      backups.map(({ dir }, index) => `rm -rf ${dir}; mv -T ${STAGING}/${index} ${dir}`).join("\n"),
    );
    for (const patch of patches) {
      await unpack(patch, patch.dir);
      await this.#tool("apply", { patch: patch.dir });
    }
  }

  async #snapshot(saveId: string, { imageId, depth }: Boot): Promise<Save["snapshot"]> {
    const { platform, bucket } = this.#options;
    // The platform may freeze the container while it takes one.
    const { id } = await platform.pausedTime.during(() =>
      platform.within(limits.backupMs, () => platform.container.snapshotContainer({ name: `paddock-${saveId}` })),
    );
    await bucket.put(snapshotMarker(saveId, id), "");
    return { id, imageId, depth: depth + 1 };
  }

  async #backUp(saveId: string, folders: readonly string[], leftOut: readonly string[] = []): Promise<Backup[]> {
    const { platform, onUpload } = this.#options;
    const archiver = platform.backups(saveId, ARCHIVER, onUpload);
    const backups = [];
    for (const dir of folders) {
      const exclude = leftOut
        .filter((path) => `${path}/`.startsWith(`${dir}/`))
        .map((path) => path.slice(dir.length) || "/*");
      backups.push(await platform.within(limits.backupMs, (signal) => archiver.backup({ dir, exclude, signal })));
    }
    return backups;
  }

  async #tool<Verb extends DiskVerb>(verb: Verb, request: DiskRequests[Verb]): Promise<DiskReply<Verb>> {
    const argv = [...DISK_TOOL, verb, JSON.stringify({ ...request, roots: SAVED_FOLDERS })];
    const output = await this.#options.platform.run(argv, limits.backupMs);
    return diskReplies[verb].parse(JSON.parse(output)) as DiskReply<Verb>;
  }
}
