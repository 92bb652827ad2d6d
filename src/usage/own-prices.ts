import type { Database } from "../objects/database.ts";
import type { OwnPrice } from "../protocol/api/usage.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

const MIGRATIONS = ["CREATE TABLE prices (model TEXT PRIMARY KEY, price TEXT NOT NULL)"];

/** The prices that an owner has set. */
export class OwnPrices {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    database.migrate("prices", MIGRATIONS);
  }

  list(): OwnPrice[] {
    const rows = this.#database.all<{ price: string }>("SELECT price FROM prices ORDER BY model");
    return rows.map(({ price }) => JSON.parse(price));
  }

  put(price: OwnPrice): void {
    if (this.#database.number("SELECT count(*) FROM prices WHERE model != ?", price.model) >= limits.ownPrices) {
      const message = `An owner may set ${limits.ownPrices} prices. Delete one, or cover several models with a *.`;
      throw new PaddockError("limit_exceeded", message);
    }
    this.#database.run("INSERT OR REPLACE INTO prices VALUES (?, ?)", price.model, JSON.stringify(price));
  }

  delete(model: string): void {
    if (this.#database.first("DELETE FROM prices WHERE model = ? RETURNING model", model)) return;
    throw new PaddockError("not_found", `This owner has set no price for ${JSON.stringify(model)}.`);
  }
}
