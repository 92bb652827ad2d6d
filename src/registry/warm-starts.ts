import type { Database } from "../objects/database.ts";
import type { Additions } from "../protocol/environment/environment.ts";
import { limits } from "../protocol/limits/index.ts";
import { partsOf, type Save } from "../protocol/save.ts";

const MIGRATIONS = [
  `CREATE TABLE warm_starts (
    key TEXT NOT NULL, ref TEXT NOT NULL, shared INTEGER NOT NULL, made_at INTEGER NOT NULL, used INTEGER NOT NULL,
    warm_start TEXT NOT NULL, PRIMARY KEY (key, ref))`,
];

const NEXT_USE = "(SELECT coalesce(max(used), 0) + 1 FROM warm_starts)";

/** A disk on which nothing has run but one clone, its install and its environment. */
export interface WarmStart {
  /** A hash of all that a sandbox must have in common with the one that left it, the ref apart. */
  readonly key: string;
  /** Empty for the default branch. */
  readonly ref: string;
  /** Other refs may start from it, as only code from the default branch's history has run on it. */
  readonly shared: boolean;
  readonly save: Save;
  readonly base: string | null;
  readonly branch?: string | undefined;
  readonly readable: readonly string[];
  /** Of its install, if there was one. */
  readonly fingerprint?: string | undefined;
  /** A hash of the environment that was built on it, and what that asked for as it ran. */
  readonly environment?: { readonly inputs: string; readonly added: Additions } | undefined;
}

interface Services {
  readonly database: Database;
  readonly saves: {
    hold(holder: string, parts: readonly string[]): void;
    release(holder: string, kept?: readonly string[]): Promise<void>;
  };
}

/** An owner's warm starts: a cache, apart from the checkpoints and their quota. */
export class WarmStarts {
  readonly #database: Database;
  readonly #saves: Services["saves"];

  constructor({ database, saves }: Services) {
    this.#database = database;
    this.#saves = saves;
    database.migrate("warm_starts", MIGRATIONS);
  }

  /** Takes the place of the one with the same key and ref. */
  async keep(warmStart: WarmStart): Promise<void> {
    const { key, ref, shared, save } = warmStart;
    this.#saves.hold(holder(warmStart), partsOf(save));
    const insert = `INSERT OR REPLACE INTO warm_starts VALUES (?, ?, ?, ?, ${NEXT_USE}, ?)`;
    this.#database.run(insert, key, ref, Number(shared), save.at, JSON.stringify(warmStart));
    await Promise.all([this.#saves.release(holder(warmStart), partsOf(save)), this.#trim()]);
  }

  /** Gives a sandbox the ref's own warm start or else the newest shared one. Its save then stays with the sandbox. */
  async lend(key: string, ref: string, sandboxId: string): Promise<WarmStart | undefined> {
    await this.#trim();
    const row = this.#database.first<{ warm_start: string }>(
      `UPDATE warm_starts SET used = ${NEXT_USE} WHERE rowid = (
        SELECT rowid FROM warm_starts WHERE key = ?1 AND (ref = ?2 OR shared) ORDER BY ref = ?2 DESC, made_at DESC LIMIT 1
      ) RETURNING warm_start`,
      key,
      ref,
    );
    const warmStart: WarmStart | undefined = row && JSON.parse(row.warm_start);
    if (warmStart) this.#saves.hold(sandboxId, partsOf(warmStart.save));
    return warmStart;
  }

  async #trim(): Promise<void> {
    const dropped = this.#database.all<{ key: string; ref: string }>(
      `DELETE FROM warm_starts WHERE made_at < ? OR rowid NOT IN (SELECT rowid FROM warm_starts ORDER BY used DESC LIMIT ?)
       RETURNING key, ref`,
      Date.now() - limits.warmStartMs,
      limits.warmStarts,
    );
    await Promise.all(dropped.map((each) => this.#saves.release(holder(each))));
  }
}

function holder({ key, ref }: Pick<WarmStart, "key" | "ref">): string {
  return `warm start ${key} ${ref}`;
}
