import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import type { SealedValue } from "../objects/resealing.ts";
import { seal } from "../objects/sealing.ts";
import type { Credential, RuleInput, RuleScope } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

const MIGRATIONS = [
  "CREATE TABLE rules (name TEXT PRIMARY KEY, rule TEXT NOT NULL)",
  "CREATE TABLE rule_grants (name TEXT PRIMARY KEY)",
];

/** What is known of a login without opening it. Times are in epoch milliseconds. */
export interface StoredLogin {
  readonly id: string;
  /** The host of its token endpoint. */
  readonly server: string;
  /** It is a ChatGPT plan. */
  readonly isPersonal: boolean;
  readonly redirectUri?: string | undefined;
  readonly signedInAt: number;
  readonly refreshedAt?: number;
  /** Nobody else may start a refresh until then. */
  readonly refreshing?: { readonly claim: string; readonly until: number; readonly failed?: string } | undefined;
  /** Why it can no longer be refreshed. */
  readonly ended?: string;
}

export interface StoredCredential extends Omit<Credential, "value"> {
  /** The value, or for a login the JSON of its `LoginSecrets`. */
  readonly sealed: string;
  /** The user who gave it. Absent if 0.1.0 stored it. */
  readonly setBy?: string | undefined;
  readonly login?: StoredLogin | undefined;
}

export interface StoredRule extends RuleScope {
  readonly credential?: StoredCredential | undefined;
}

interface Services {
  readonly env: Env;
  readonly owner: string;
  readonly database: Database;
}

/** A value is sealed to its destination, so it cannot be opened for any other. */
export function sealingPurpose(owner: string, { name, hosts, upstream }: RuleScope): string {
  return JSON.stringify(["egress rule", owner, name, [...new Set(hosts)].sort(), upstream]);
}

/** An owner's egress rules, whose values leave here only sealed, and its grants of built-in rules. */
export class Rules {
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
    services.database.migrate("rules", MIGRATIONS);
  }

  list(): StoredRule[] {
    const rows = this.#services.database.all<{ rule: string }>("SELECT rule FROM rules ORDER BY name");
    return rows.map(({ rule }) => JSON.parse(rule));
  }

  get(name: string): StoredRule | undefined {
    const row = this.#services.database.first<{ rule: string }>("SELECT rule FROM rules WHERE name = ?", name);
    return row && JSON.parse(row.rule);
  }

  async put({ credential, ...scope }: RuleInput, setBy?: string): Promise<void> {
    if (!credential) return this.store(scope);
    const { value, ...place } = credential;
    // Nothing is awaited for a value that is kept, so a refresh cannot replace it meanwhile.
    const secret = value === undefined ? this.#keptSecret(scope) : { sealed: await this.seal(scope, value), setBy };
    this.store({ ...scope, credential: { ...place, ...secret } });
  }

  seal(scope: RuleScope, text: string): Promise<string> {
    return seal(this.#services.env, sealingPurpose(this.#services.owner, scope), text);
  }

  store(rule: StoredRule): void {
    const { database } = this.#services;
    if (database.number("SELECT count(*) FROM rules WHERE name != ?", rule.name) >= limits.egressRules) {
      throw new PaddockError("limit_exceeded", `An owner may have ${limits.egressRules} rules. Delete one first.`);
    }
    database.run("INSERT OR REPLACE INTO rules VALUES (?, ?)", rule.name, JSON.stringify(rule));
  }

  remove(name: string): void {
    if (!this.#services.database.first("DELETE FROM rules WHERE name = ? RETURNING name", name)) {
      const advice = "A built-in rule cannot be deleted: leave it out of a sandbox's egress.rules.";
      throw new PaddockError("not_found", `This owner has no egress rule "${name}". ${advice}`);
    }
  }

  /** The built-in rules whose Worker secrets the admin lets this owner use. */
  granted(): string[] {
    const rows = this.#services.database.all<{ name: string }>("SELECT name FROM rule_grants ORDER BY name");
    return rows.map(({ name }) => name);
  }

  grant(name: string): void {
    this.#services.database.run("INSERT OR IGNORE INTO rule_grants VALUES (?)", name);
  }

  revokeGrant(name: string): void {
    this.#services.database.run("DELETE FROM rule_grants WHERE name = ?", name);
  }

  *sealedValues(): Generator<SealedValue> {
    const { database, owner } = this.#services;
    for (const { credential, ...scope } of this.list()) {
      if (!credential) continue;
      const { sealed } = credential;
      const update = "UPDATE rules SET rule = replace(rule, ?, ?) WHERE name = ?";
      const replace = (resealed: string): void => database.run(update, sealed, resealed, scope.name);
      yield { what: `the rule "${scope.name}"`, purpose: sealingPurpose(owner, scope), sealed, replace };
    }
  }

  #keptSecret(scope: RuleScope): Pick<StoredCredential, "sealed" | "setBy" | "login"> {
    const { owner } = this.#services;
    const before = this.get(scope.name);
    if (!before?.credential) {
      throw new PaddockError("invalid_argument", "credential.value: is needed, as this rule has none yet.");
    }
    if (sealingPurpose(owner, before) !== sealingPurpose(owner, scope)) {
      const message = before.credential.login
        ? "credential: a login cannot follow its rule to other hosts or another upstream. Delete the rule, and sign in again."
        : "credential.value: is needed again when hosts or upstream change.";
      throw new PaddockError("invalid_argument", message);
    }
    const { sealed, setBy, login } = before.credential;
    return { sealed, setBy, login };
  }
}
