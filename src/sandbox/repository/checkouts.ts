import { Stored } from "../../objects/stored.ts";
import type { Checkout, Install, InstallChoice } from "../../protocol/api/repository.ts";
import type { DiffRules } from "../../protocol/daemon/diff-rules.ts";
import type { Place } from "../../protocol/daemon/repository.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime, WORKSPACE } from "../../protocol/fields.ts";
import { isRandomId } from "../../protocol/ids.ts";
import { literalPattern } from "../../protocol/ignore-pattern.ts";
import { limits } from "../../protocol/limits/index.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { Services } from "../services.ts";

const MIGRATIONS = ["CREATE TABLE checkouts (path TEXT PRIMARY KEY, entry TEXT NOT NULL)"];

/** Hidden, so that test runners and globs in the checkout around it pass it over. */
export const WORKTREES = `${WORKSPACE}/.worktrees`;

/** The top folder of the session's worktree that `path` lies in, whether or not that exists. */
export function worktreeAround(path: string): string | undefined {
  const [session] = path.startsWith(`${WORKTREES}/`) ? path.slice(WORKTREES.length + 1).split("/") : [];
  return session && isRandomId(session) ? `${WORKTREES}/${session}` : undefined;
}

/** What an install says of the subfolders in which it failed. */
export type SubfolderFailure = Pick<Install, "incomplete" | "reason" | "untrustedOutput"> | undefined;

/** All that is stored about a checkout. */
export interface CheckoutEntry {
  /** What callers see. */
  readonly checkout: Checkout;
  readonly installChoice: InstallChoice;
  readonly rules?: DiffRules | undefined;
  /** The Go modules that its starting commit names. They open hosts, so a repository that an agent made has none. */
  readonly goModules?: readonly string[] | undefined;
  /** A save from this moment on holds the checkout. */
  readonly since: number;
  /** The last install that this disk finished, and the moment from which a save holds it. */
  readonly finished?:
    | { readonly fingerprint: string; readonly since: number; readonly gap?: SubfolderFailure }
    | undefined;
  /** The starting commit before a caller last changed it, and the moment from which a save holds the change. */
  readonly moved?: { readonly from: string | null; readonly since: number } | undefined;
  /** How often the present install has been started. */
  readonly attempts: number;
}

export type CheckoutFields = Omit<Checkout, "createdAt" | "install">;

/** A checkout that has just been made, and whose install is pending. */
export function entryOf(fields: CheckoutFields, installChoice: InstallChoice): CheckoutEntry {
  const since = Date.now();
  const checkout: Checkout = { ...fields, install: { status: "pending" }, createdAt: isoTime(since) };
  return { checkout, installChoice, since, attempts: 0 };
}

/** A sandbox's checkouts, read from memory and written through. */
export class Checkouts {
  readonly #needs: Pick<Services, "database" | "events">;
  readonly #entries = new Map<string, CheckoutEntry>();
  readonly #start: Stored<{ startedEmpty: boolean }>;

  constructor(needs: Pick<Services, "database" | "events">) {
    this.#needs = needs;
    this.#start = new Stored<{ startedEmpty: boolean }>(needs.database, "workspace start", { startedEmpty: false });
    needs.database.migrate("checkouts", MIGRATIONS);
    const rows = needs.database.all<{ path: string; entry: string }>("SELECT * FROM checkouts ORDER BY rowid");
    for (const { path, entry } of rows) this.#entries.set(path, JSON.parse(entry));
  }

  /** Whether an agent began work here when there was no repository, so that one which it makes is all its work. */
  get startedEmpty(): boolean {
    return this.#start.value.startedEmpty;
  }

  set startedEmpty(startedEmpty: boolean) {
    if (startedEmpty !== this.startedEmpty) this.#start.update({ startedEmpty });
  }

  entries(): CheckoutEntry[] {
    return [...this.#entries.values()];
  }

  list(): Checkout[] {
    return this.entries().map(({ checkout }) => checkout);
  }

  at(path: string): CheckoutEntry | undefined {
    return this.#entries.get(path);
  }

  /** The innermost one that holds `path`. A worktree that is lost does not become a folder of the checkout around it. */
  around(path: string): CheckoutEntry | undefined {
    const top = worktreeAround(path) ?? WORKSPACE;
    const holders = this.entries().filter(
      ({ checkout }) => isWithin(path, checkout.path) && isWithin(checkout.path, top),
    );
    return holders.sort((a, b) => b.checkout.path.length - a.checkout.path.length)[0];
  }

  require(path: string): CheckoutEntry {
    const entry = this.around(path);
    if (entry) return entry;
    const paths = [...this.#entries.keys()].join(", ");
    const way = paths ? `Give one of these as path: ${paths}` : "Add one, or register the folder as one";
    throw new PaddockError("not_found", `There is no checkout at ${path}. ${way}.`);
  }

  /** What the git tool needs to know to work in `path`. */
  place(path: string): Place {
    const own = this.around(path);
    const checkouts = this.entries().map((entry) => {
      const { path, base } = entry.checkout;
      return { path, base, rules: entry === own ? entry.rules : undefined };
    });
    return { path, checkouts, startedEmpty: this.startedEmpty };
  }

  amend(path: string, fields: Partial<Checkout>): void {
    const entry = this.at(path);
    if (entry) this.put({ ...entry, checkout: { ...entry.checkout, ...fields } });
  }

  changeRules(path: string, changes: DiffRules): void {
    const entry = this.at(path);
    if (entry) this.put({ ...entry, rules: { ...entry.rules, ...changes } });
  }

  /** Keeps a folder that is no longer a checkout out of the diff of the one around it. */
  ignore(folder: string): void {
    const outer = this.around(worktreeAround(folder) ? WORKTREES : folder);
    if (!outer) return;
    const { path } = outer.checkout;
    const pattern = `${literalPattern(folder.slice(path.length + 1))}/`;
    this.changeRules(path, { ignore: [...new Set([...(outer.rules?.ignore ?? []), pattern])] });
  }

  hasRoomFor(path: string): boolean {
    return this.#entries.has(path) || this.#entries.size < limits.checkouts;
  }

  requireRoomFor(path: string): void {
    if (this.hasRoomFor(path)) return;
    const message = `A sandbox may have ${limits.checkouts} checkouts and worktrees. Remove one first.`;
    throw new PaddockError("limit_exceeded", message);
  }

  add(entry: CheckoutEntry): void {
    this.put(entry);
    this.#needs.events.emit({ type: "checkout.created", checkout: entry.checkout });
  }

  put(entry: CheckoutEntry): void {
    const { path } = entry.checkout;
    const upsert = "INSERT INTO checkouts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET entry = ?2";
    this.#needs.database.run(upsert, path, JSON.stringify(entry));
    this.#entries.set(path, entry);
  }

  remove(path: string, cause: string): void {
    this.#needs.database.run("DELETE FROM checkouts WHERE path = ?", path);
    this.#entries.delete(path);
    this.#needs.events.emit({ type: "checkout.removed", path, cause });
  }
}
