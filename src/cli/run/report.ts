import type { ExecResult, Flag, TaskTry, Turn } from "../../client/index.ts";
import { describeUsd, type Used } from "../../protocol/cost.ts";
import { plain } from "../../protocol/plain-text.ts";
import { plural } from "../../protocol/quantities.ts";
import type { Changes } from "../delivery/changes.ts";
import { duration, listed, quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { grid } from "../output/table.ts";

export type CheckRun = ExecResult & { readonly command: string };

/** What one of a task's tries made of the latest prompt, as this program reports it. */
export interface Attempt {
  readonly name: string;
  /** Of the agent's work. Its check may have failed though it is `done`. */
  readonly status: Turn["status"] | TaskTry["status"];
  readonly reason: string | undefined;
  readonly text: string | undefined;
  /** The prompt's own, and then one for each fix. */
  readonly turns: readonly Turn[];
  /** What a try has used in all. */
  readonly usage: Used;
  readonly changes: Changes;
  readonly check: CheckRun | undefined;
  readonly flags: readonly Flag[];
}

const CHECK_LINES = 15;
const HOSTS_SHOWN = 5;

export function succeeded({ status, check }: Attempt): boolean {
  return status === "done" && (check === undefined || check.exitCode === 0);
}

const statusOf = ({ status }: Attempt): string => status.replace("_", " ");
const flagsOf = ({ flags }: Attempt): string | undefined => (flags.length > 0 ? String(flags.length) : undefined);

/** Undefined if none of the items has a number. */
function total<Item>(items: readonly Item[], numberOf: (item: Item) => number | null | undefined): number | undefined {
  const numbers = items.flatMap((item) => numberOf(item) ?? []);
  return numbers.length === 0 ? undefined : numbers.reduce((sum, each) => sum + each);
}

function changesOf({ changes }: Attempt): string {
  const { files, truncated } = changes.list;
  if (files.length === 0) return "no changes";
  const lines = (field: "additions" | "deletions"): number => total(files, (file) => file[field]) ?? 0;
  return `${truncated ? "over " : ""}${plural(files.length, "file")} +${lines("additions")} -${lines("deletions")}`;
}

export function verdictOf({ outcome, exitCode, signal }: CheckRun): string {
  if (outcome === "exited") return exitCode === 0 ? "passed" : `failed (exit ${exitCode})`;
  return `failed (${outcome === "timed_out" ? "timed out" : (signal ?? "it did not finish")})`;
}

const checkOf = ({ check }: Attempt): string | undefined => check && verdictOf(check);

function tokensOf({ turns }: Attempt): string | undefined {
  const count = (field: "inputTokens" | "outputTokens"): string | undefined =>
    total(turns, ({ usage }) => usage?.[field])?.toLocaleString("en-US");
  return count("inputTokens") && `${count("inputTokens")} in, ${count("outputTokens")} out`;
}

function costOf({ usage }: Attempt): string | undefined {
  return usage.tokens > 0 ? describeUsd(usage) : undefined;
}

function timeOf({ turns }: Attempt): string | undefined {
  const ms = total(turns, ({ startedAt, endedAt }) =>
    startedAt && endedAt ? Date.parse(endedAt) - Date.parse(startedAt) : undefined,
  );
  return ms === undefined ? undefined : duration(ms);
}

export function reportOne(attempt: Attempt): void {
  const { status, reason, check } = attempt;
  const facts = [
    changesOf(attempt),
    tokensOf(attempt) && `tokens: ${tokensOf(attempt)}`,
    costOf(attempt),
    timeOf(attempt),
  ];
  const mark = status === "done" ? err.green("✔ done") : err.red(`✘ ${statusOf(attempt)}`);
  screen.say(`\n${[mark, ...facts.filter(Boolean)].join(err.dim(" · "))}`);
  if (reason && status !== "cancelled") screen.say(`  ${oneLine(reason)}`);
  const { setUp = [] } = attempt.changes.list;
  if (setUp.length > 0) screen.warn(`The install wrote ${listed(setUp)}, which the diff leaves out.`);
  if (!check) return;
  const passed = check.exitCode === 0;
  screen.say(`${passed ? err.green("✔ check") : err.red("✘ check")} ${oneLine(checkOf(attempt) ?? "")}`);
  const lines = passed ? [] : plain(`${check.stdout}\n${check.stderr}`).split("\n").filter(Boolean);
  for (const line of lines.slice(-CHECK_LINES)) screen.say(err.dim(`  │ ${line}`));
}

export function reportSideBySide(attempts: readonly Attempt[], best: Attempt | undefined): void {
  const facts = {
    status: statusOf,
    check: checkOf,
    flags: flagsOf,
    changes: changesOf,
    tokens: tokensOf,
    cost: costOf,
    time: timeOf,
  };
  const rows = Object.entries(facts)
    .filter(([, factOf]) => attempts.some(factOf))
    .map(([label, factOf]) => [label, ...attempts.map((each) => factOf(each) ?? "-")]);
  const heading = ["", ...attempts.map((each) => (each === best ? `${each.name} (best)` : each.name))];
  screen.say(`\n${grid([heading, ...rows], err)}`);
  for (const { name, reason } of attempts) if (reason) screen.say(oneLine(`${name}: ${reason}`));
}

/** The diff may pass the check for the wrong reason. */
export function reportFlags({ flags }: Attempt): void {
  for (const { message } of flags) screen.say(`${err.yellow("⚑ review:")} ${oneLine(message)}`);
}

/** Names the hosts that the agent was refused, which is the likeliest reason for it to have struggled. */
export function reportDenials(name: string, denied: readonly string[]): void {
  const hosts = [...new Set(denied.map((host) => oneLine(host)))].slice(0, HOSTS_SHOWN);
  if (hosts.length === 0) return;
  screen.warn(`It was refused ${hosts.join(", ")}. To let it through: paddock allow ${quoted(name)} <host>`);
}

export function asJson({ name, turns, changes: { list, patch }, check, flags }: Attempt): object {
  return { sandbox: name, turn: turns.at(-1), files: list.files, ...patch.asJson(), check, flags };
}
