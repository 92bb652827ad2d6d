import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import { listAll } from "../objects/r2.ts";
import { isSaveId, keyOf, SAVES_PREFIX, savePrefix } from "../protocol/save.ts";

const MIGRATIONS = [
  `CREATE TABLE save_holds (holder TEXT NOT NULL, save TEXT NOT NULL, PRIMARY KEY (holder, save));
   CREATE INDEX save_holds_by_save ON save_holds (save);
   CREATE TABLE unheld_saves (save TEXT PRIMARY KEY)`,
];

/** The most keys that R2 deletes in one call. */
const DELETE_BATCH = 1000;

/**
 * Which sandboxes and checkpoints need which parts of saves. A part is an object that many saves share, or a save's id,
 * which stands for all else under its prefix. An id is held before the save's first byte is written, so even one that was
 * cut off is freed in the end.
 */
export class SaveHolds {
  readonly #database: Database;
  readonly #bucket: R2Bucket;

  constructor({ database, env }: { database: Database; env: Pick<Env, "BACKUPS"> }) {
    this.#database = database;
    this.#bucket = env.BACKUPS;
    database.migrate("saves", MIGRATIONS);
  }

  hold(holder: string, parts: readonly string[]): void {
    this.#database.run(
      "INSERT OR IGNORE INTO save_holds SELECT ?, value FROM json_each(?)",
      holder,
      JSON.stringify(parts),
    );
  }

  /** Lets go of all that `holder` holds but the `kept` parts, and frees what no one else needs. */
  async release(holder: string, kept: readonly string[] = []): Promise<void> {
    const released = this.#database.all<{ save: string }>(
      "DELETE FROM save_holds WHERE holder = ? AND save NOT IN (SELECT value FROM json_each(?)) RETURNING save",
      holder,
      JSON.stringify(kept),
    );
    for (const { save } of released) this.#noteIfUnheld(save);
    await this.#free();
  }

  async freeUnlessHeld(saveId: string): Promise<void> {
    if (this.#isHeld(saveId)) return;
    this.#noteIfUnheld(saveId);
    await this.#free();
  }

  holders(): string[] {
    return this.#database.all<{ holder: string }>("SELECT DISTINCT holder FROM save_holds").map(({ holder }) => holder);
  }

  #isHeld(part: string): boolean {
    return this.#database.first("SELECT 1 FROM save_holds WHERE save = ?", part) !== undefined;
  }

  #noteIfUnheld(part: string): void {
    if (!this.#isHeld(part)) this.#database.run("INSERT OR IGNORE INTO unheld_saves VALUES (?)", part);
  }

  /** A part leaves `unheld_saves` only once it is gone from R2, so the next release finishes a failed one. */
  async #free(): Promise<void> {
    const parts = this.#database.all<{ save: string }>("SELECT save FROM unheld_saves").map(({ save }) => save);
    const keys = parts.filter((part) => !isSaveId(part)).map(keyOf);
    for (const saveId of parts.filter(isSaveId)) {
      for (const { key } of await listAll(this.#bucket, savePrefix(saveId)))
        if (!this.#isHeld(key.slice(SAVES_PREFIX.length))) keys.push(key);
    }
    while (keys.length > 0) await this.#bucket.delete(keys.splice(0, DELETE_BATCH));
    this.#database.run(
      "DELETE FROM unheld_saves WHERE save IN (SELECT value FROM json_each(?))",
      JSON.stringify(parts),
    );
  }
}
