import { Mutex } from "async-mutex";
import type { SandboxClient } from "../client/client.ts";
import { itemsOf } from "../client/pages.ts";
import { unlessMissing } from "../objects/calls.ts";
import type { Database } from "../objects/database.ts";
import { inBackground } from "../objects/log.ts";
import type { SandboxCreation, SandboxDetails } from "../protocol/api/sandboxes.ts";
import { type Cost, costOf, difference, NO_COST, sum } from "../protocol/cost.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { TASK_LABEL } from "../protocol/tasks/task.ts";
import { endTurns } from "./end-turns.ts";
import { stepOfTry } from "./machine/rounds.ts";
import { withinQuota } from "./quota.ts";
import { checkpointOf, StepFailure, type StepRun, type TaskServices } from "./services.ts";
import type { Place } from "./spec.ts";
import type { Upload } from "./upload.ts";

// A row is written before its sandbox is made, so that one which a reset cut off is still found, by its name.
// A deleted sandbox's row stays, without its role, for what it used.
const MIGRATIONS = [
  `CREATE TABLE sandboxes (
    role TEXT UNIQUE, id TEXT, try INTEGER, awake INTEGER NOT NULL DEFAULT 1, audited_to TEXT,
    meter TEXT NOT NULL DEFAULT '{}', meter_before TEXT NOT NULL DEFAULT '{}')`,
];

/** What a sandbox has used. */
type Reading = Cost & { readonly containerMs: number };
const NO_READING: Reading = { ...NO_COST, containerMs: 0 };

/** A try's own sandbox, or the clean fork that one step makes for itself. */
export type Role = `try-${number}` | `step-${string}`;

interface Row {
  readonly role: Role;
  readonly id: string | null;
  readonly try: number | null;
  readonly awake: number;
  readonly audited_to: string | null;
  /** Its latest reading, and for a borrowed sandbox its first. */
  readonly meter: string;
  readonly meter_before: string;
}

export interface AwakeSandbox extends SandboxClient {
  /** Its record, as it was once awake. */
  readonly record: SandboxDetails;
}

/** During these a try's sandbox is in use. */
const USES_SANDBOX = ["open", "merge", "turn", "collect"];

/** The sandboxes that a task has made, or was given to work in. It touches no other, whatever its labels say. */
export class TaskSandboxes {
  readonly #services: TaskServices;
  readonly #database: Database;
  /** Held while idle sandboxes are put to sleep, so that none is taken for awake meanwhile. */
  readonly #sleeping = new Mutex();

  constructor(services: TaskServices, database: Database) {
    this.#services = services;
    this.#database = database;
    database.migrate("task_sandboxes", MIGRATIONS);
  }

  /** The sandbox, if there is one, without waking it. */
  find(role: Role): SandboxClient | undefined {
    const row = this.#row(role);
    return row && this.#services.paddock.sandbox(row.id ?? this.#nameOf(role));
  }

  roles(): Role[] {
    return this.#database.all<Row>("SELECT role FROM sandboxes WHERE role IS NOT NULL").map(({ role }) => role);
  }

  /** Wakes the sandbox, or returns undefined if there is none. */
  async wake(run: StepRun, role: Role): Promise<AwakeSandbox | undefined> {
    await this.#sleeping.waitForUnlock();
    const sandbox = this.find(role);
    const found = sandbox && (await unlessMissing(sandbox.get()));
    if (!sandbox || !found) return undefined;
    this.#database.run("UPDATE sandboxes SET awake = 1 WHERE role = ?", role);
    const start = (): Promise<SandboxDetails> => sandbox.wake();
    const isAsleep = found.state === "sleeping" || found.state === "failed";
    return this.#awake(role, await (isAsleep ? this.#start(run, { sandboxes: 0, start }) : start()));
  }

  /** Makes the sandbox, in place of any that has the role. `choose` is asked when the quota has room. */
  async create(run: StepRun, role: Role, choose: () => Promise<SandboxCreation>): Promise<AwakeSandbox> {
    const { paddock, spec } = this.#services;
    const { id, sandbox: settings } = spec();
    const index = role.startsWith("try-") ? Number(role.slice("try-".length)) : null;
    const start = async (): Promise<SandboxDetails> => {
      const fields = await choose();
      this.#database.run("INSERT OR IGNORE INTO sandboxes (role, try) VALUES (?, ?)", role, index);
      const labels = { ...settings.labels, [TASK_LABEL]: id };
      const name = this.#nameOf(role);
      // Building its environment can take an hour, and only its deletion ends that.
      const giveUp = (): void => inBackground("ending a creation", unlessMissing(paddock.sandbox(name).delete()));
      run.signal.addEventListener("abort", giveUp);
      // A try is given its share of the budget with each turn.
      return paddock
        .createSandbox({ ...settings, labels, budget: { tokens: 0 }, name, ...fields })
        .finally(() => run.signal.removeEventListener("abort", giveUp));
    };
    const makeRoom = this.#row(role) && ((): Promise<void> => this.delete(role));
    return this.#awake(
      role,
      await this.#start(run, { sandboxes: index === null ? 1 : 2, start, ...(makeRoom && { makeRoom }) }),
    );
  }

  /** Makes the caller's own sandbox the try's, until `delete` gives it back. Only what it uses meanwhile is counted. */
  async borrow(id: string): Promise<void> {
    const record = await unlessMissing(this.#services.paddock.sandbox(id).get());
    if (!record) throw new StepFailure("sandbox_failed", "The sandbox in which this task works was deleted.");
    const insert =
      "INSERT OR IGNORE INTO sandboxes (role, try, id, meter, meter_before, audited_to) VALUES (?1, 0, ?2, ?3, ?3, ?4)";
    this.#database.run(insert, "try-0", id, JSON.stringify(readingOf(record)), isoTime(Date.now()));
  }

  /** As `create`, from the task's base. */
  async fork(run: StepRun, role: Role, fields: SandboxCreation = {}): Promise<AwakeSandbox> {
    const from = checkpointOf(this.#services.state());
    const fork = await unlessMissing(this.create(run, role, async () => ({ ...fields, from })));
    if (fork) return fork;
    throw new StepFailure(
      "setup_failed",
      "The checkpoint of this task's base was deleted. If the task has a repo, a follow-up prepares it again.",
    );
  }

  async sleep(role: Role): Promise<void> {
    const sandbox = this.find(role);
    if (sandbox && this.#row(role)?.awake && !this.#borrowed(role)) await unlessMissing(sandbox.sleep());
    this.#database.run("UPDATE sandboxes SET awake = 0 WHERE role = ?", role);
    await this.meter(role);
  }

  async delete(role: Role): Promise<void> {
    const sandbox = this.find(role);
    const place = this.#borrowed(role);
    await this.meter(role);
    if (sandbox)
      await unlessMissing(place ? endTurns(sandbox, place.session, this.#services.spec().id) : sandbox.delete());
    this.#database.run("UPDATE sandboxes SET role = NULL WHERE role = ?", role);
  }

  /** Takes over the cost, the time and the hosts that were counted outside its container. Returns the sandbox's own cost. */
  async meter(role: Role): Promise<Cost> {
    const sandbox = this.find(role);
    const record = sandbox && (await unlessMissing(sandbox.get()));
    if (!record) return NO_COST;
    await unlessMissing(this.#readAudit(role, sandbox));
    const reading = readingOf(record);
    // Readings may arrive out of order.
    const update = "UPDATE sandboxes SET meter = ?1 WHERE role = ?2 AND coalesce(meter ->> 'containerMs', 0) <= ?3";
    this.#database.run(update, JSON.stringify(reading), role, reading.containerMs);
    const rows = this.#database.all<Row>("SELECT * FROM sandboxes");
    this.#services.records.setNote("containerMs", "all", usedIn(rows).containerMs);
    const index = this.#row(role)?.try;
    if (typeof index === "number") {
      const cost = sum(NO_COST, [usedIn(rows.filter((row) => row.try === index))]);
      this.#services.tell({ type: "metered", try: index, cost });
    }
    return reading;
  }

  async #readAudit(role: Role, sandbox: SandboxClient): Promise<void> {
    const { records, emit } = this.#services;
    const since = this.#row(role)?.audited_to ?? undefined;
    let latest = since;
    let hasNews = false;
    for await (const entry of itemsOf((page) =>
      sandbox.audit({ ...page, since, order: "oldest", limit: limits.pageItems }),
    )) {
      hasNews = records.addHost(entry.host, entry.decision) || hasNews;
      latest = entry.at;
    }
    this.#database.run("UPDATE sandboxes SET audited_to = ? WHERE role = ?", latest ?? null, role);
    if (hasNews) emit({ type: "task.updated" });
  }

  #start(
    run: StepRun,
    starting: { sandboxes: number; makeRoom?(): Promise<void>; start(): Promise<SandboxDetails> },
  ): Promise<SandboxDetails> {
    return withinQuota(this.#services, run, { ...starting, sleepIdle: () => this.#sleepIdle(run) });
  }

  #sleepIdle({ step }: StepRun): Promise<boolean> {
    return this.#sleeping.runExclusive(async () => {
      const awake = (): Row[] => this.#database.all<Row>("SELECT * FROM sandboxes WHERE role IS NOT NULL AND awake");
      for (const { role, try: index } of step.do === "prepare" ? [] : awake()) {
        const current = index === null ? undefined : stepOfTry(this.#services.state(), index);
        if (index !== null && !USES_SANDBOX.includes(String(current?.do))) await this.sleep(role);
      }
      return awake().length > 0;
    });
  }

  #awake(role: Role, record: SandboxDetails): AwakeSandbox {
    this.#database.run("UPDATE sandboxes SET id = ? WHERE role = ?", record.id, role);
    return { ...this.#services.paddock.sandbox(record.id), record };
  }

  #borrowed(role: Role): Place | undefined {
    return role === "try-0" ? this.#services.spec().source.place : undefined;
  }

  #row(role: Role): Row | undefined {
    return this.#database.first<Row>("SELECT * FROM sandboxes WHERE role = ?", role);
  }

  #nameOf(role: Role): string {
    return `task-${this.#services.spec().id}-${role}`;
  }
}

function readingOf({ usage, containerMs }: SandboxDetails): Reading {
  return { ...costOf(usage), containerMs };
}

function usedIn(rows: readonly Row[]): Reading {
  const total = (column: "meter" | "meter_before"): Reading =>
    sum(
      NO_READING,
      rows.map((row) => ({ ...NO_READING, ...JSON.parse(row[column]) })),
    );
  return difference(total("meter"), total("meter_before"));
}

/** What the steps stand on. */
export interface StepServices extends TaskServices {
  readonly sandboxes: TaskSandboxes;
  readonly upload: Upload;
}
