import { plain } from "../../protocol/plain-text.ts";
import { plural } from "../../protocol/quantities.ts";
import { duration, listed, quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { grid } from "../output/table.ts";
import { type Attempt, linesChanged } from "./attempt.ts";

const CHECK_LINES = 15;
const HOSTS_SHOWN = 5;

const statusOf = ({ turn }: Attempt): string => turn.status.replace("_", " ");

function changesOf(attempt: Attempt): string {
  const { files, truncated } = attempt.status;
  const { added, removed } = linesChanged(attempt);
  return files.length === 0
    ? "no changes"
    : `${truncated ? "over " : ""}${plural(files.length, "file")} +${added} -${removed}`;
}

function checkOf({ check }: Attempt): string | undefined {
  if (check?.outcome === "exited") return check.exitCode === 0 ? "passed" : `failed (exit ${check.exitCode})`;
  return check && `failed (${check.signal && check.outcome === "signalled" ? check.signal : "timed out"})`;
}

function tokensOf({ turn: { usage } }: Attempt): string | undefined {
  return usage && `${usage.inputTokens.toLocaleString("en-US")} in, ${usage.outputTokens.toLocaleString("en-US")} out`;
}

function costOf({ turn: { usage } }: Attempt): string | undefined {
  return usage?.costUsd === undefined ? undefined : `$${usage.costUsd.toFixed(usage.costUsd < 0.1 ? 4 : 2)}`;
}

function timeOf({ turn: { startedAt, endedAt } }: Attempt): string | undefined {
  return startedAt && endedAt && duration(Date.parse(endedAt) - Date.parse(startedAt));
}

export function reportOne(attempt: Attempt): void {
  const { turn, check } = attempt;
  const facts = [
    changesOf(attempt),
    tokensOf(attempt) && `tokens: ${tokensOf(attempt)}`,
    costOf(attempt),
    timeOf(attempt),
  ];
  const mark = turn.status === "done" ? err.green("✔ done") : err.red(`✘ ${statusOf(attempt)}`);
  screen.say(`\n${[mark, ...facts.filter(Boolean)].join(err.dim(" · "))}`);
  if (turn.reason && turn.status !== "cancelled") screen.say(`  ${oneLine(turn.reason)}`);
  if (turn.code === "budget_exceeded") {
    screen.warn(`To go on: paddock budget ${quoted(attempt.name)} <tokens>, then paddock continue`);
  }
  const { setUp } = attempt.status;
  if (setUp.length > 0) screen.warn(`The install wrote ${listed(setUp)}, which the diff leaves out.`);
  if (!check) return;
  const passed = check.exitCode === 0;
  screen.say(`${passed ? err.green("✔ check") : err.red("✘ check")} ${oneLine(checkOf(attempt) ?? "")}`);
  const lines = passed ? [] : plain(`${check.stdout}\n${check.stderr}`).split("\n").filter(Boolean);
  for (const line of lines.slice(-CHECK_LINES)) screen.say(err.dim(`  │ ${line}`));
}

export function reportSideBySide(attempts: readonly Attempt[], best: Attempt | undefined): void {
  const facts = { status: statusOf, check: checkOf, changes: changesOf, tokens: tokensOf, cost: costOf, time: timeOf };
  const rows = Object.entries(facts)
    .filter(([, factOf]) => attempts.some(factOf))
    .map(([label, factOf]) => [label, ...attempts.map((each) => factOf(each) ?? "-")]);
  const heading = ["", ...attempts.map((each) => (each === best ? `${each.name} (best)` : each.name))];
  screen.say(`\n${grid([heading, ...rows], err)}`);
  for (const { name, turn } of attempts) if (turn.reason) screen.say(`${name}: ${oneLine(turn.reason)}`);
}

/** Names the hosts that the agent was refused, which is the likeliest reason for it to have struggled. */
export async function reportDenials({ name, sandbox, turn }: Attempt): Promise<void> {
  const { items } = await sandbox.audit({ decision: "denied", since: turn.createdAt });
  const hosts = [...new Set(items.filter(({ rule }) => !rule).map(({ host }) => oneLine(host)))].slice(0, HOSTS_SHOWN);
  if (hosts.length === 0) return;
  screen.warn(`It was refused ${hosts.join(", ")}. To let it through: paddock allow ${quoted(name)} <host>`);
}

export function asJson({ name, turn, status, patch, check }: Attempt): object {
  return { sandbox: name, turn, files: status.files, ...patch.asJson(), check };
}
