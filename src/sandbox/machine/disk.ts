import { logError } from "../../objects/log.ts";
import { listAll } from "../../objects/r2.ts";
import { FROM_NODE_SNAPSHOT } from "../../protocol/daemon/control.ts";
import {
  type DiskReply,
  type DiskRequests,
  type DiskVerb,
  diskReplies,
  type StoredTree,
} from "../../protocol/daemon/disk.ts";
import { randomId, sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import {
  keyOf,
  type Pack,
  type PackedSave,
  packName,
  packsOf,
  SAVES_PREFIX,
  type Save,
  type Snapshot,
  snapshotMarker,
  storedBytesOf,
} from "../../protocol/save.ts";
import { ARCHIVER, archive, unarchive } from "./archives.ts";
import { DaemonClient } from "./daemon-client.ts";
import type { Platform } from "./platform.ts";
import type { SaveGrant } from "./save-gateway.ts";
import type { Boot } from "./state.ts";

// It recurses into folders, which may be nested thousands deep. The agent can signal it, and SIGUSR1 would open a debugger.
// A small young generation keeps it within the smallest instance's memory.
const NODE = ["node", FROM_NODE_SNAPSHOT, "--stack-size=7000", "--disable-sigusr1", "--max-semi-space-size=8"];
const DISK_TOOL = [...ARCHIVER, ...NODE, "/opt/paddock/daemon/disk/main.cjs"];
export const DISK_CHECK = [...DISK_TOOL, "check"];

export interface Copied {
  readonly save: Save;
  readonly sentBytes: number;
}

interface Copying {
  readonly id: string;
  /** The sandbox's last save, whose packs need not be sent again. */
  readonly previous: Save | undefined;
  readonly mustResendAll: boolean;
  /** Only while the sandbox is paused, so that the snapshot and the backup hold the same files. */
  readonly withSnapshot: boolean;
}

/** Copies a running container's disk out, and back in. */
export class Disk {
  readonly #platform: Platform;
  readonly #bucket: R2Bucket;

  constructor(platform: Platform, bucket: R2Bucket) {
    this.#platform = platform;
    this.#bucket = bucket;
  }

  async save(boot: Boot, { id, previous, mustResendAll, withSnapshot }: Copying): Promise<Copied> {
    if (!boot.hasDiskTool) {
      const save = await archive(this.#platform, id);
      return { save, sentBytes: storedBytesOf(save) };
    }
    const at = Date.now();
    const base = previous?.format === 2 && !mustResendAll ? previous : undefined;
    const inherited = base ? packsOf(base) : [];
    const grant = { saveId: id, packs: namesOf(inherited) };
    const reply = await this.#withBucket("save", { saveId: id, base: base && treeOf(base) }, grant);
    const sent = await this.#sentTo(id);

    // The reply comes from the container, so a pack counts only if it is the last save's or is seen in the bucket.
    const known = new Map([...inherited, ...sent].map((pack) => [pack.name, pack]));
    const resolve = (names: string[]): Pack[] => names.map((name) => known.get(name) ?? unknownPack());
    const { root, live, fitsSnapshot } = reply;
    const packs = { manifestPacks: resolve(reply.manifestPacks), filePacks: resolve(reply.filePacks) };
    const needed = new Set([...reply.manifestPacks, ...reply.filePacks]);
    await Promise.all(sent.map(({ name }) => needed.has(name) || this.#bucket.delete(keyOf(name))));

    const earlier = previous?.format === 2 ? previous.snapshot : undefined;
    const taken = withSnapshot && fitsSnapshot && !live ? await this.#snapshot(id, root, boot) : undefined;
    const sentBytes = sent.reduce((sum, { bytes }) => sum + bytes, 0);
    return { save: { format: 2, id, at, root, ...packs, live, snapshot: taken ?? earlier }, sentBytes };
  }

  /** Ends the helpers of a save that was cut off. Whatever the disk tool held still then goes on. */
  async endHelpers(): Promise<void> {
    const helpers = "[/]sandbox-shim directory-backup|[/]daemon/disk/main.cjs";
    await this.#platform.runScript(`pkill -KILL -f '${helpers}' || true`);
  }

  /** Whether a snapshot's files are those that were saved, as far as the save can tell. `boot` began with `DISK_CHECK`. */
  async holds(save: Save, boot: Boot): Promise<boolean> {
    if (save.format === 1) return true;
    const daemon = new DaemonClient(this.#platform, boot.token, { passive: true });
    const output = await daemon.call("first-output", undefined, {
      timeoutMs: limits.backupMs,
      signal: this.#platform.deletion,
    });
    if (!output.startsWith("{")) throw new Error(output.slice(0, 500).trim() || "the disk tool printed nothing");
    return save.root === diskReplies.check.parse(JSON.parse(output)).root;
  }

  /** Only for a container that has run nothing of the agent's. */
  async restore(save: Save): Promise<void> {
    if (save.format === 1) await unarchive(this.#platform, save);
    else await this.#withBucket("restore", treeOf(save), { packs: namesOf(packsOf(save)) });
  }

  async #sentTo(saveId: string): Promise<Pack[]> {
    const objects = await listAll(this.#bucket, keyOf(packName(saveId, "")));
    return objects.map(({ key, size }) => ({ name: key.slice(SAVES_PREFIX.length), bytes: size }));
  }

  /** The backup has all of the work, so a snapshot that fails costs only a slower wake. */
  async #snapshot(saveId: string, root: string, { imageId, depth }: Boot): Promise<Snapshot | undefined> {
    const [platform, at] = [this.#platform, Date.now()];
    try {
      const { id } = await platform.within(limits.backupMs, () =>
        platform.container.snapshotContainer({ name: `paddock-${saveId}` }),
      );
      const snapshot = { id, imageId, depth: depth + 1, saveId, at, root };
      await this.#bucket.put(keyOf(snapshotMarker(snapshot)), "");
      return snapshot;
    } catch (error) {
      platform.deletion.throwIfAborted();
      logError("a snapshot failed, so the save has only its backup", error, { save: saveId });
      return undefined;
    }
  }

  async #withBucket<Verb extends DiskVerb>(
    verb: Verb,
    request: DiskRequests[Verb],
    grant: Pick<SaveGrant, "packs" | "saveId">,
  ): Promise<DiskReply<Verb>> {
    const secret = randomId(52);
    const secretHash = await sha256Hex(secret);
    return this.#platform.granting({ ...grant, secretHash }, () =>
      this.#tool(verb, JSON.stringify({ secret, request })),
    );
  }

  async #tool<Verb extends DiskVerb>(verb: Verb, input?: string): Promise<DiskReply<Verb>> {
    const output = await this.#platform.run([...DISK_TOOL, verb], limits.backupMs, input);
    return diskReplies[verb].parse(JSON.parse(output)) as DiskReply<Verb>;
  }
}

function namesOf(packs: readonly Pack[]): string[] {
  return packs.map(({ name }) => name);
}

function treeOf({ root, manifestPacks, filePacks }: PackedSave): StoredTree {
  return { root, manifestPacks: namesOf(manifestPacks), filePacks: namesOf(filePacks) };
}

function unknownPack(): never {
  throw new Error("the disk tool named a pack that it has not sent");
}
