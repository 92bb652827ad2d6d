import { describeUsd, type Used } from "../../protocol/cost.ts";
import { inert } from "../../protocol/inert-text.ts";
import { visible } from "../../protocol/plain-text.ts";
import { plural } from "../../protocol/quantities.ts";
import type { CheckResult, Flag } from "../../protocol/tasks/task.ts";

export const RECEIPT_TITLE = "Paddock receipt";

const LISTED = 20;
const QUOTED_CHARS = 300;

type Outcome = Pick<CheckResult, "passed" | "exitCode" | "tests">;

interface Facts {
  readonly commit: string;
  readonly check?:
    | { readonly command: string; readonly before?: Outcome | undefined; readonly after?: Outcome | undefined }
    | undefined;
  readonly agent: string;
  readonly model?: string | undefined;
  readonly tries: number;
  readonly usage: Used;
  readonly flags: readonly Flag[];
  /** The packages and tools that the agent installed. */
  readonly added?: readonly string[] | undefined;
  readonly reachedHosts: readonly string[];
  readonly blockedHosts: readonly string[];
}

/** What a reviewer can rely on, in Markdown. It holds no prompt and no output, since a pull request may be public. */
export function receiptFor(facts: Facts): string {
  const { commit, check, agent, model, tries, usage, flags } = facts;
  const checked = check
    ? [
        `Check: ${code(check.command)}`,
        `Before the change: ${outcome(check.before)}`,
        `After the change: ${outcome(check.after)}`,
      ]
    : ["Check: none was asked for"];
  const lines = [
    `Commit: ${code(commit)}`,
    ...checked,
    `Agent: ${code(agent)}${model ? ` with ${code(model)}` : ""}${tries > 1 ? `, one of ${tries} tries` : ""}`,
    `Tokens: ${usage.tokens.toLocaleString("en-US")}`,
    `Cost: ${describeUsd(usage)}`,
    ...(facts.added ? [`Installed by the agent: ${listed(facts.added.map(code)).join(", ")}`] : []),
    `Hosts reached: ${listed(facts.reachedHosts.map(code)).join(", ") || "none"}`,
    `Hosts denied: ${listed(facts.blockedHosts.map(code)).join(", ") || "none"}`,
  ];
  const warnings = listed(flags.map(({ message }) => words(message)));
  return [
    `### ${RECEIPT_TITLE}`,
    bullets(lines),
    ...(warnings.length > 0
      ? ["**Look at these changes first, since the check does not vouch for them:**", bullets(warnings)]
      : []),
  ].join("\n\n");
}

function outcome(result: Outcome | undefined): string {
  if (!result) return "not run";
  const { passed, exitCode, tests } = result;
  const failure = exitCode === null ? "**failed**, without finishing" : `**failed** with exit code ${exitCode}`;
  const counts = tests ? ` (it reported ${plural(tests.passed, "test")} passed and ${tests.failed} failed)` : "";
  return `${passed ? "passed" : failure}${counts}`;
}

function listed(items: readonly string[]): string[] {
  return [...items.slice(0, LISTED), ...(items.length > LISTED ? [`and ${items.length - LISTED} more`] : [])];
}

function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

/** The agent chooses host names and paths, so none may end its code span or start a line. */
function code(text: string): string {
  const line = oneLine(text);
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, pad] = ["`".repeat(longest + 1), longest > 0 ? " " : ""];
  return `${fence}${pad}${line}${pad}${fence}`;
}

function words(text: string): string {
  return inert(oneLine(text)).replaceAll(/[\\`*_[\]~|$]/g, "\\$&");
}

function oneLine(text: string): string {
  const line = visible(text).replaceAll(/\s+/g, " ").trim();
  return line.length > QUOTED_CHARS ? `${line.slice(0, QUOTED_CHARS).toWellFormed()}…` : line;
}
