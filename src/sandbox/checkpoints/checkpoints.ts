import type { Checkpoint, CheckpointCreation } from "../../protocol/api/checkpoints.ts";
import type { Rollback } from "../../protocol/api/sandboxes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { byteLength, isoTime } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { checkpointKey, partsOf, type Save, storedBytesOf } from "../../protocol/save.ts";
import type { Services } from "../services.ts";

/** What a checkpoint holds besides files. */
interface Manifest {
  readonly format: 1;
  readonly carried: Record<string, unknown>;
}

type Needs = Pick<Services, "env" | "record" | "registry" | "events" | "machine" | "checkpointRecords">;

export class Checkpoints {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** `share` says whose quota it counts against: see the registry's `requireRoom`. */
  async create({ name, metadata }: CheckpointCreation, share?: string): Promise<Checkpoint> {
    const { env, record, registry, events, machine } = this.#needs;
    // Packed before the save, so that these records never speak of files that it lacks.
    const lastKnownRollback = machine.status().lastRollback;
    const early = await this.#packManifest();
    return machine.saveWhole(async (save) => {
      const { lastRollback } = machine.status();
      // A crash that came to light just now has taken files back, and their records with them.
      const manifest = lastRollback === lastKnownRollback ? early : await this.#packManifest();
      const checkpoint = {
        id: randomId(),
        sandbox: record.value.id,
        name,
        metadata,
        createdAt: isoTime(Date.now()),
        savedAt: isoTime(save.at),
        lastRollback,
        sizeBytes: storedBytesOf(save),
      };
      await env.BACKUPS.put(checkpointKey(checkpoint.id), manifest);
      try {
        await registry.checkpoints.add(checkpoint, save, record.value.settings, share);
      } catch (error) {
        await env.BACKUPS.delete(checkpointKey(checkpoint.id));
        throw error;
      }
      events.emit({ type: "checkpoint.created", checkpoint: checkpoint.id });
      return { ...checkpoint, egress: record.value.settings.egress };
    });
  }

  /** Its files as they are now, which stay until `holder` is released. One that has never run has none, and is not woken. */
  async lendSave(holder: string): Promise<Save | undefined> {
    const { machine, registry } = this.#needs;
    if (!machine.bootId() && !machine.saveId()) return undefined;
    return machine.saveChanges((save) => registry.saves.hold(holder, partsOf(save)).then(() => save));
  }

  /** Makes a sandbox that has never run a fork of the checkpoint. */
  async inherit(id: string): Promise<void> {
    const { registry, record, machine, checkpointRecords } = this.#needs;
    const { lastRollback } = await registry.checkpoints.get(id);
    const { carried } = await this.#readManifest(id);
    machine.inherit(await registry.checkpoints.lend(id, record.value.id), lastRollback);
    checkpointRecords.unpack(carried, "fork");
  }

  async rollBack(id: string): Promise<Rollback> {
    const { registry, record, machine, checkpointRecords } = this.#needs;
    const { name } = await registry.checkpoints.get(id);
    const { carried } = await this.#readManifest(id);
    return machine.rollBack(() => registry.checkpoints.lend(id, record.value.id), {
      cause: `it was rolled back to checkpoint ${name === undefined ? id : `${JSON.stringify(name)} (${id})`}`,
      onRolledBack: () => checkpointRecords.unpack(carried, "rollback"),
    });
  }

  async #packManifest(): Promise<string> {
    const manifest = JSON.stringify({
      format: 1,
      carried: await this.#needs.checkpointRecords.pack(),
    } satisfies Manifest);
    if (byteLength(manifest) <= limits.checkpointRecordBytes) return manifest;
    const message = `This sandbox's sessions are over the ${limits.checkpointRecordBytes} bytes that a checkpoint carries. Delete some first.`;
    throw new PaddockError("too_large", message);
  }

  async #readManifest(id: string): Promise<Manifest> {
    const object = await this.#needs.env.BACKUPS.get(checkpointKey(id));
    if (object) return object.json();
    // This throws `not_found` if the checkpoint has just been deleted.
    await this.#needs.registry.checkpoints.get(id);
    throw new PaddockError("unavailable", `The records of checkpoint ${id} are missing from the bucket.`);
  }
}
