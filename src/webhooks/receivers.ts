import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import type { SealedValue } from "../objects/resealing.ts";
import { seal, unseal } from "../objects/sealing.ts";
import type { Webhook, WebhookInput, WebhookWithSecret } from "../protocol/api/webhooks.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { Deliveries } from "./deliveries.ts";
import { newSecret, type Receiver } from "./signed-post.ts";

const MIGRATIONS = ["CREATE TABLE webhooks (name TEXT PRIMARY KEY, webhook TEXT NOT NULL, sealed TEXT NOT NULL)"];

interface Dependencies {
  readonly env: Env;
  readonly owner: string;
  readonly database: Database;
  readonly deliveries: Pick<Deliveries, "removeAll">;
}

/** Where an owner's events go, and the secrets that sign them. */
export class Receivers {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    deps.database.migrate("webhooks", MIGRATIONS);
  }

  list(): Webhook[] {
    const rows = this.#deps.database.all<{ webhook: string }>("SELECT webhook FROM webhooks ORDER BY name");
    return rows.map(({ webhook }) => JSON.parse(webhook));
  }

  get(name: string): Webhook {
    return JSON.parse(this.#row(name).webhook);
  }

  async put(input: WebhookInput): Promise<WebhookWithSecret> {
    const { database, env } = this.#deps;
    const secret = newSecret();
    const sealed = await seal(env, this.#purpose(input.name), secret);
    if (database.number("SELECT count(*) FROM webhooks WHERE name != ?", input.name) >= limits.webhooks) {
      throw new PaddockError("limit_exceeded", `An owner may have ${limits.webhooks} webhooks. Delete one first.`);
    }
    const webhook = { ...input, updatedAt: isoTime(Date.now()) };
    database.run("INSERT OR REPLACE INTO webhooks VALUES (?, ?, ?)", input.name, JSON.stringify(webhook), sealed);
    return { ...webhook, secret };
  }

  remove(name: string): void {
    this.#row(name);
    this.#deps.database.run("DELETE FROM webhooks WHERE name = ?", name);
    this.#deps.deliveries.removeAll(name);
  }

  /** Its URL, with its secret decrypted. */
  async withSecret(name: string): Promise<Receiver> {
    const { url } = this.get(name);
    return { url, secret: await unseal(this.#deps.env, this.#purpose(name), this.#row(name).sealed) };
  }

  sealedValues(): SealedValue[] {
    const { database } = this.#deps;
    return database
      .all<{ name: string; sealed: string }>("SELECT name, sealed FROM webhooks")
      .map(({ name, sealed }) => ({
        what: `the webhook "${name}"`,
        purpose: this.#purpose(name),
        sealed,
        replace: (resealed) => database.run("UPDATE webhooks SET sealed = ? WHERE sealed = ?", resealed, sealed),
      }));
  }

  #purpose(name: string): string {
    return JSON.stringify(["webhook", this.#deps.owner, name]);
  }

  #row(name: string): { webhook: string; sealed: string } {
    const row = this.#deps.database.first<{ webhook: string; sealed: string }>(
      "SELECT webhook, sealed FROM webhooks WHERE name = ?",
      name,
    );
    if (!row) throw new PaddockError("not_found", `There is no webhook "${name}".`);
    return row;
  }
}
