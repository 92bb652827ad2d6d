import type { Database } from "../objects/database.ts";
import { kindOf, type Person } from "../protocol/api/people.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime, type Page, type Paging } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { hasRole, ROLES, type Role } from "../protocol/roles.ts";
import { couldBeAdmitted, type Known, type SharedRoles, type Standing, standingOf } from "./standing.ts";
import type { NewToken, Tokens } from "./tokens.ts";

const MIGRATIONS = [
  `CREATE TABLE people (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, who TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, role TEXT,
    groups TEXT NOT NULL DEFAULT '[]', name TEXT, signed_in_at INTEGER);
   CREATE INDEX people_by_kind ON people (kind)`,
];

interface Row extends Omit<Known, "groups"> {
  readonly groups: string;
  readonly name: string | null;
  readonly signed_in_at: number | null;
}

/** What an identity provider vouches for. */
export interface Identity {
  readonly address: string;
  readonly name?: string | undefined;
  readonly groups: readonly string[];
}

/**
 * Who belongs to an owner: the addresses, domains and groups that an admin has named, and the people who have signed in
 * or hold a token. A change ends tokens in the same write, so a call needs to check only its token.
 */
export class People {
  readonly #database: Database;
  readonly #tokens: Tokens;

  constructor({ database, tokens }: { database: Database; tokens: Tokens }) {
    this.#database = database;
    this.#tokens = tokens;
    database.migrate("people", MIGRATIONS);
  }

  list(paging: Paging): Page<Person> {
    const shared = this.#sharedRoles();
    const query = "SELECT * FROM people";
    const { items, ...rest } = this.#database.page({ query, order: "oldest", paging, toItem: (row: Row) => row });
    return {
      ...rest,
      items: items.filter((row) => this.#isWorthListing(row, shared)).map((row) => this.#describe(row, shared)),
    };
  }

  put(who: string, role: Role): Person {
    this.#change(who, role);
    return this.#describe(this.#row(who) as Row, this.#sharedRoles());
  }

  remove(who: string): void {
    const isAddress = kindOf(who) === "address";
    // Someone who has yet to sign in can be kept out of their domain or group.
    if (!this.#row(who) && !(isAddress && couldBeAdmitted(who, this.#sharedRoles()))) {
      throw new PaddockError("not_found", `${who} is not among this owner's people.`);
    }
    this.#change(who, isAddress ? "removed" : null);
  }

  /** The role with which this person may sign in. */
  roleOf(address: string): Role | undefined {
    return standingOf(this.#known(address), this.#sharedRoles())?.role;
  }

  /** Takes in what the provider now says. Someone who has left a group loses the tokens that it gave them. */
  noteSignIn({ address, name, groups }: Identity): void {
    const before = this.roleOf(address);
    const after = standingOf({ ...this.#known(address), groups }, this.#sharedRoles())?.role;
    if (!before && !after) return;
    this.#database.transaction(() => {
      this.#ensureRow(address);
      const update = "UPDATE people SET groups = ?, name = ?, signed_in_at = ? WHERE who = ?";
      this.#database.run(update, JSON.stringify(groups), name ?? null, Date.now(), address);
      this.#tokens.revokeForPerson(address, rolesLost(before, after));
    });
  }

  /** Stores a token. An admin may make one for someone who cannot sign in, but none above the role of their address. */
  addToken({ token, ...rest }: NewToken): void {
    const { person, role, signIn } = token;
    if (person === undefined) {
      this.#tokens.add({ token, ...rest });
      return;
    }
    const row = this.#row(person);
    const allowed = signIn || row?.role ? this.roleOf(person) : role;
    if (!hasRole(allowed, role)) {
      const state = allowed ? `has the role ${allowed}, and no token of theirs is stronger` : "has been removed";
      throw new PaddockError("forbidden", `${person} ${state}. An admin can change that with \`paddock people set\`.`);
    }
    this.#database.transaction(() => {
      this.#ensureRow(person);
      this.#tokens.add({ ...rest, token: { ...token, personName: row?.name ?? undefined } });
    });
  }

  #change(who: string, role: Row["role"]): void {
    this.#database.transaction(() => {
      const [before, coverBefore] = [this.#sharedRoles(), this.#adminCover()];
      this.#ensureRow(who);
      this.#database.run("UPDATE people SET role = ? WHERE who = ?", role, who);
      const after = this.#sharedRoles();
      const isAddress = kindOf(who) === "address";
      const affected = isAddress ? [this.#row(who) as Row] : this.#addresses();
      for (const person of affected.map(toKnown)) {
        // An address's own role bounds all of its tokens. A domain or a group takes back only what it gave.
        const had = isAddress ? "admin" : standingOf(person, before)?.role;
        this.#tokens.revokeForPerson(person.who, rolesLost(had, standingOf(person, after)?.role));
      }
      if (this.#adminCover() < coverBefore) {
        throw new PaddockError("conflict", "That would remove the last admin. Make someone else an admin first.");
      }
      if (role === null) this.#database.run("DELETE FROM people WHERE who = ?", who);
      this.#forgetNeedless(affected);
    });
  }

  /** How surely the owner has an admin: 2 if some person is one, 1 if only a domain or group that nobody has used is, else 0. */
  #adminCover(): number {
    const isListed = this.#database.first("SELECT 1 FROM people WHERE kind = 'address' AND role = 'admin'");
    if (isListed || this.#tokens.isAnyPersonAdmin()) return 2;
    const shared = this.#sharedRoles();
    if (this.#addresses().some((row) => standingOf(toKnown(row), shared)?.role === "admin")) return 2;
    return Number(shared.values().some((role) => role === "admin"));
  }

  #ensureRow(who: string): void {
    if (this.#row(who)) return;
    const isFull = (): boolean => this.#database.number("SELECT count(*) FROM people") >= limits.peoplePerOwner;
    if (isFull()) this.#forgetNeedless(this.#addresses());
    if (isFull()) {
      throw new PaddockError("limit_exceeded", `An owner may list ${limits.peoplePerOwner} people. Remove one first.`);
    }
    this.#database.run("INSERT INTO people (who, kind) VALUES (?, ?)", who, kindOf(who));
  }

  /** Whether a row has a role or a token, or is a removal that a domain or a group would otherwise undo. */
  #isWorthListing(row: Row, shared: SharedRoles): boolean {
    return row.role === "removed" ? couldBeAdmitted(row.who, shared) : this.#strongest(row, shared) !== undefined;
  }

  #forgetNeedless(rows: readonly Row[]): void {
    const shared = this.#sharedRoles();
    for (const row of rows) {
      if (!this.#isWorthListing(row, shared)) this.#database.run("DELETE FROM people WHERE who = ?", row.who);
    }
  }

  #describe(row: Row, shared: SharedRoles): Person {
    const signedInAt = row.signed_in_at === null ? undefined : isoTime(row.signed_in_at);
    return { who: row.who, role: null, ...this.#strongest(row, shared), name: row.name ?? undefined, signedInAt };
  }

  /** The most that a person can do, by signing in or with a token that an admin made for them. */
  #strongest(row: Row, shared: SharedRoles): Standing | undefined {
    const standing = standingOf(toKnown(row), shared);
    const held = this.#tokens.strongestOf(row.who);
    return held && !hasRole(standing?.role, held) ? { role: held, through: "token" } : standing;
  }

  #sharedRoles(): SharedRoles {
    const query = "SELECT who, role FROM people WHERE kind IN ('domain', 'group') AND role NOT NULL";
    return new Map(this.#database.all<{ who: string; role: Role }>(query).map(({ who, role }) => [who, role]));
  }

  #addresses(): Row[] {
    return this.#database.all("SELECT * FROM people WHERE kind = 'address'");
  }

  #row(who: string): Row | undefined {
    return this.#database.first("SELECT * FROM people WHERE who = ?", who);
  }

  #known(address: string): Known {
    const row = this.#row(address);
    return row ? toKnown(row) : { who: address, role: null, groups: [] };
  }
}

function toKnown({ who, role, groups }: Row): Known {
  return { who, role, groups: JSON.parse(groups) };
}

function rolesLost(before: Role | undefined, after: Role | undefined): Role[] {
  return ROLES.filter((role) => hasRole(before, role) && !hasRole(after, role));
}
