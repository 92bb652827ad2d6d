import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import type { Checkpoint } from "../protocol/api/checkpoints.ts";
import type { Settings } from "../protocol/api/sandboxes.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Page, Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { checkpointKey, partsOf, type Save } from "../protocol/save.ts";

const MIGRATIONS = [
  `CREATE TABLE checkpoints (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, sandbox TEXT NOT NULL,
    checkpoint TEXT NOT NULL, save TEXT NOT NULL, settings TEXT NOT NULL);
   CREATE INDEX checkpoints_by_sandbox ON checkpoints (sandbox, seq)`,
  "ALTER TABLE checkpoints ADD COLUMN share TEXT",
  // Until this step `budget: null` was the default and not a choice, so forks of these get today's default.
  "UPDATE checkpoints SET settings = json_remove(settings, '$.budget') WHERE settings ->> 'budget' IS NULL",
  `CREATE INDEX checkpoints_by_task ON checkpoints (checkpoint ->> '$.metadata."paddock/task"')`,
];

type Row = Record<"checkpoint" | "save" | "settings", string>;

interface Services {
  readonly database: Database;
  readonly env: Pick<Env, "BACKUPS">;
  readonly saves: { hold(holder: string, parts: readonly string[]): void; release(holder: string): Promise<void> };
}

function toCheckpoint({ checkpoint, settings }: Row): Checkpoint {
  return { ...JSON.parse(checkpoint), egress: JSON.parse(settings).egress };
}

/** An owner's checkpoints. They are here, and not with their sandboxes, because they outlive them. */
export class CheckpointIndex {
  readonly #services: Services;
  readonly #database: Database;

  constructor(services: Services) {
    this.#services = services;
    this.#database = services.database;
    this.#database.migrate("checkpoints", MIGRATIONS);
  }

  /** The tokens for one sandbox give its id as `share`, so that they cannot use up anyone else's checkpoints. */
  requireRoom(share: string | undefined): void {
    const taken = this.#database.number("SELECT count(*) FROM checkpoints WHERE share IS ?", share ?? null);
    const limit = share ? limits.checkpointsPerSandboxTokens : limits.checkpointsPerOwner;
    if (taken < limit) return;
    const message = share
      ? `The tokens for one sandbox may take ${limit} checkpoints. Delete one first, with a token for its owner.`
      : `An owner may have ${limit} checkpoints. Delete one first.`;
    throw new PaddockError("limit_exceeded", message);
  }

  add(checkpoint: Checkpoint, save: Save, settings: Settings, share?: string): void {
    this.requireRoom(share);
    this.#services.saves.hold(checkpoint.id, partsOf(save));
    const insert = "INSERT INTO checkpoints (id, sandbox, checkpoint, save, settings, share) VALUES (?, ?, ?, ?, ?, ?)";
    this.#database.run(
      insert,
      checkpoint.id,
      checkpoint.sandbox,
      ...[checkpoint, save, settings].map((value) => JSON.stringify(value)),
      share ?? null,
    );
  }

  get(id: string): Checkpoint {
    return toCheckpoint(this.#row(id));
  }

  /** The settings that its sandbox had. */
  settings(id: string): Partial<Settings> {
    return JSON.parse(this.#row(id).settings);
  }

  /** Gives a sandbox the checkpoint's save, which then stays even if the checkpoint is deleted. */
  lend(id: string, sandboxId: string): Save {
    const save: Save = JSON.parse(this.#row(id).save);
    this.#services.saves.hold(sandboxId, partsOf(save));
    return save;
  }

  list(paging: Paging, sandboxId?: string): Page<Checkpoint> {
    return this.#database.page({
      query: `SELECT seq, checkpoint, settings FROM checkpoints ${sandboxId ? "WHERE sandbox = ?" : ""}`,
      bindings: sandboxId ? [sandboxId] : [],
      order: "newest",
      paging,
      toItem: toCheckpoint,
    });
  }

  /** The ids of those that are still there and that a task has taken, or that are among `ids`. */
  ofTask(task: string, ids: readonly string[]): string[] {
    const query = `SELECT id FROM checkpoints WHERE checkpoint ->> '$.metadata."paddock/task"' = ?
      UNION SELECT id FROM checkpoints WHERE id IN (SELECT value FROM json_each(?))`;
    return this.#database.all<{ id: string }>(query, task, JSON.stringify(ids)).map(({ id }) => id);
  }

  async remove(id: string): Promise<void> {
    this.#row(id);
    this.#database.run("DELETE FROM checkpoints WHERE id = ?", id);
    await Promise.all([this.#services.saves.release(id), this.#services.env.BACKUPS.delete(checkpointKey(id))]);
  }

  #row(id: string): Row {
    const row = this.#database.first<Row>("SELECT * FROM checkpoints WHERE id = ?", id);
    if (!row) throw new PaddockError("not_found", `There is no checkpoint ${JSON.stringify(id)}.`);
    return row;
  }
}
