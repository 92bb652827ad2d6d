import type { Database } from "../objects/database.ts";
import { Stored } from "../objects/stored.ts";
import type { Actor } from "../protocol/actor.ts";
import type { Location, Quota } from "../protocol/api/owners.ts";
import type { SandboxFilter, SandboxSummary } from "../protocol/api/sandboxes.ts";
import { Changes } from "../protocol/changes.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Page } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { summaryFilters } from "./list-filters.ts";

const MIGRATIONS = [
  `CREATE TABLE sandboxes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL, summary TEXT NOT NULL, ready INTEGER NOT NULL DEFAULT 0);
   CREATE INDEX sandboxes_by_state ON sandboxes (state, seq)`,
];

const AWAKE = "state IN ('starting', 'running', 'saving')";

interface Services {
  readonly status: { beforeChange(): Promise<void> };
  readonly database: Database;
  readonly saves: { release(holder: string): Promise<void> };
  readonly tokens: { revokeForSandbox(sandboxId: string): void };
}

/** An owner's sandboxes by name. Each sandbox sends its summary here, so a list wakes no object. */
export class SandboxIndex {
  /** Announced whenever the quota may have more room. */
  readonly changes = new Changes();
  readonly #services: Services;
  readonly #database: Database;
  readonly #quota: Stored<Partial<Quota>>;
  readonly #placement: Stored<{ location: Location | null }>;

  constructor(services: Services) {
    this.#services = services;
    this.#database = services.database;
    this.#database.migrate("sandboxes", MIGRATIONS);
    this.#quota = new Stored(this.#database, "quota", {});
    this.#placement = new Stored<{ location: Location | null }>(this.#database, "placement", { location: null });
  }

  quota(): Quota {
    return { sandboxes: limits.sandboxesPerOwner, running: limits.runningPerOwner, ...this.#quota.value };
  }

  setQuota(changes: Partial<Quota>): Quota {
    this.#quota.update(changes);
    this.changes.announce();
    return this.quota();
  }

  /** How many more the quota allows. */
  room(): Quota {
    const { running, sandboxes } = this.quota();
    return {
      running: running - this.#database.number(`SELECT count(*) FROM sandboxes WHERE ${AWAKE}`),
      sandboxes: sandboxes - this.#database.number("SELECT count(*) FROM sandboxes"),
    };
  }

  /** Where new sandboxes are placed. */
  location(): Location | null {
    return this.#placement.value.location;
  }

  setLocation(location: Location | null): void {
    this.#placement.update({ location });
  }

  /** The sandbox that has this id or name. It is `ready` once its creation has ended. */
  find(reference: string): { id: string; ready: number } | undefined {
    return this.#database.first("SELECT id, ready FROM sandboxes WHERE id = ?1 OR name = ?1", reference);
  }

  markReady(id: string): void {
    this.#database.run("UPDATE sandboxes SET ready = 1 WHERE id = ?", id);
  }

  async add(summary: SandboxSummary): Promise<void> {
    await this.#services.status.beforeChange();
    this.#requireFree(summary.name, summary.id);
    const { sandboxes } = this.quota();
    if (this.#database.number("SELECT count(*) FROM sandboxes") >= sandboxes) {
      throw new PaddockError("limit_exceeded", `This owner may have ${sandboxes} sandboxes. Delete one first.`);
    }
    const { id, name, state } = summary;
    const insert = "INSERT INTO sandboxes (id, name, state, summary) VALUES (?, ?, ?, ?)";
    this.#database.run(insert, id, name, state, JSON.stringify(summary));
  }

  rename(id: string, name: string): void {
    this.#requireFree(name, id);
    this.#database.run("UPDATE sandboxes SET name = ? WHERE id = ?", name, id);
  }

  publish(summary: SandboxSummary): void {
    const update = "UPDATE sandboxes SET state = ?, summary = ? WHERE id = ?";
    this.#database.run(update, summary.state, JSON.stringify(summary), summary.id);
    this.changes.announce();
  }

  /** Counts a sandbox as running, if the quota has room for it. */
  admit(id: string): void {
    const { running } = this.quota();
    if (this.#database.number(`SELECT count(*) FROM sandboxes WHERE ${AWAKE} AND id != ?`, id) >= running) {
      const message = `This owner may run ${running} sandboxes at once. Put one to sleep or delete it first.`;
      throw new PaddockError("limit_exceeded", message);
    }
    this.#database.run(
      "UPDATE sandboxes SET state = 'starting', summary = json_set(summary, '$.state', 'starting') WHERE id = ?",
      id,
    );
  }

  awakeIds(): string[] {
    return this.#database.all<{ id: string }>(`SELECT id FROM sandboxes WHERE ${AWAKE}`).map(({ id }) => id);
  }

  ids(): string[] {
    return this.#database.all<{ id: string }>("SELECT id FROM sandboxes").map(({ id }) => id);
  }

  list({ state, label, mine: _, ...paging }: SandboxFilter, creator?: Actor): Page<SandboxSummary> {
    const { conditions, bindings } = summaryFilters(label, creator);
    return this.#database.page({
      query: `SELECT seq, summary FROM sandboxes WHERE ${[state ? "state = ?" : "true", ...conditions].join(" AND ")}`,
      bindings: [...(state ? [state] : []), ...bindings],
      order: "newest",
      paging,
      toItem: (row: { summary: string }): SandboxSummary => JSON.parse(row.summary),
    });
  }

  overview(): Record<"awake" | "failing", SandboxSummary[]> {
    const where = (condition: string): SandboxSummary[] =>
      this.#database
        .all<{ summary: string }>(`SELECT summary FROM sandboxes WHERE ${condition}`)
        .map(({ summary }) => JSON.parse(summary));
    return { awake: where(AWAKE), failing: where("state = 'failed' OR summary -> 'saveFailure' NOT NULL") };
  }

  async remove(id: string): Promise<void> {
    // Storage first: if that fails, the sandbox is still listed and can be deleted again.
    await this.#services.saves.release(id);
    this.#services.tokens.revokeForSandbox(id);
    this.#database.run("DELETE FROM sandboxes WHERE id = ?", id);
    this.changes.announce();
  }

  #requireFree(name: string, id: string): void {
    if ((this.find(name)?.id ?? id) !== id) {
      throw new PaddockError("conflict", `There is already a sandbox called ${JSON.stringify(name)}.`);
    }
  }
}
