import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import { savePrefix } from "../protocol/save.ts";

const MIGRATIONS = [
  `CREATE TABLE save_holds (holder TEXT NOT NULL, save TEXT NOT NULL, PRIMARY KEY (holder, save));
   CREATE INDEX save_holds_by_save ON save_holds (save);
   CREATE TABLE unheld_saves (save TEXT PRIMARY KEY)`,
];

/**
 * Which sandboxes and checkpoints need which saves. A save is held before its first byte is
 * written, so even one that was cut off is freed in the end.
 */
export class SaveHolds {
  readonly #database: Database;
  readonly #bucket: R2Bucket;

  constructor({ database, env }: { database: Database; env: Pick<Env, "BACKUPS"> }) {
    this.#database = database;
    this.#bucket = env.BACKUPS;
    database.migrate("saves", MIGRATIONS);
  }

  hold(holder: string, saveId: string): void {
    this.#database.run("INSERT OR IGNORE INTO save_holds VALUES (?, ?)", holder, saveId);
  }

  /** Lets go of all that `holder` holds but `keptSaveIds`, and frees what no one else needs. */
  async release(holder: string, ...keptSaveIds: string[]): Promise<void> {
    const released = this.#database.all<{ save: string }>(
      "DELETE FROM save_holds WHERE holder = ? AND save NOT IN (SELECT value FROM json_each(?)) RETURNING save",
      holder,
      JSON.stringify(keptSaveIds),
    );
    for (const { save } of released) {
      const note =
        "INSERT OR IGNORE INTO unheld_saves SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM save_holds WHERE save = ?1)";
      this.#database.run(note, save);
    }
    // A save leaves this table only once it is gone from R2, so the next release finishes a failed one.
    for (const { save } of this.#database.all<{ save: string }>("SELECT save FROM unheld_saves")) {
      const { objects } = await this.#bucket.list({ prefix: savePrefix(save) });
      if (objects.length > 0) await this.#bucket.delete(objects.map(({ key }) => key));
      this.#database.run("DELETE FROM unheld_saves WHERE save = ?", save);
    }
  }

  holders(): string[] {
    return this.#database.all<{ holder: string }>("SELECT DISTINCT holder FROM save_holds").map(({ holder }) => holder);
  }
}
