import type { Checkpoint, CheckpointCreation } from "../../protocol/api/checkpoints.ts";
import type { Rollback } from "../../protocol/api/sandboxes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { byteLength, isoTime } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { checkpointKey } from "../../protocol/save.ts";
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
    const { env, record, registry, events, machine, checkpointRecords } = this.#needs;
    // Packed before the save, so that these records never speak of files that it lacks.
    const manifest = JSON.stringify({ format: 1, carried: await checkpointRecords.pack() } satisfies Manifest);
    if (byteLength(manifest) > limits.checkpointRecordBytes) {
      const message = `This sandbox's sessions are over the ${limits.checkpointRecordBytes} bytes that a checkpoint carries. Delete some first.`;
      throw new PaddockError("too_large", message);
    }
    return machine.save(async (save) => {
      const sizeBytes = save.backups.reduce((total, { size }) => total + size, 0);
      const checkpoint = {
        id: randomId(),
        sandbox: record.value.id,
        name,
        metadata,
        createdAt: isoTime(Date.now()),
        sizeBytes,
      };
      await env.BACKUPS.put(checkpointKey(checkpoint.id), manifest);
      try {
        await registry.checkpoints.add(checkpoint, save, record.value.settings, share);
      } catch (error) {
        await env.BACKUPS.delete(checkpointKey(checkpoint.id));
        throw error;
      }
      events.emit({ type: "checkpoint.created", checkpoint: checkpoint.id });
      return checkpoint;
    });
  }

  /** Makes a sandbox that has never run a fork of the checkpoint. */
  async inherit(id: string): Promise<void> {
    const { registry, record, machine, checkpointRecords } = this.#needs;
    machine.inherit(await registry.checkpoints.lend(id, record.value.id));
    await checkpointRecords.unpack((await this.#manifest(id)).carried, "fork");
  }

  async rollBack(id: string): Promise<Rollback> {
    const { registry, record, machine, checkpointRecords } = this.#needs;
    await registry.checkpoints.get(id);
    const manifest = await this.#manifest(id);
    const cause = `it was rolled back to checkpoint ${id}`;
    const rollback = await machine.rollBack(() => registry.checkpoints.lend(id, record.value.id), cause);
    await checkpointRecords.unpack(manifest.carried, "rollback");
    return rollback;
  }

  async #manifest(id: string): Promise<Manifest> {
    const object = await this.#needs.env.BACKUPS.get(checkpointKey(id));
    if (!object) throw new PaddockError("unavailable", `The records of checkpoint ${id} are missing from the bucket.`);
    return object.json();
  }
}
