import { plain } from "../../protocol/plain-text.ts";
import type { Cli } from "../cli.ts";
import type { DeliveryOptions } from "../delivery/options.ts";
import { oneLine } from "../output/plain.ts";
import { print } from "../output/print.ts";
import { screen } from "../output/screen.ts";
import { type Attempt, asJson, reportFlags, reportOne, reportSideBySide } from "./report.ts";

export interface Outcome {
  readonly attempts: readonly [Attempt, ...Attempt[]];
  /** The attempt to deliver. There is none if all failed, or if there were several and no check to choose by. */
  readonly best: Attempt | undefined;
}

/** Prints the diff or the plans, and how each agent did. With `--json` the diff is only in what it returns. */
export async function showOutcome(
  cli: Cli,
  { attempts, best }: Outcome,
  options: DeliveryOptions & { readonly plan?: boolean },
): Promise<object> {
  const [first] = attempts;
  const isSingle = attempts.length === 1;
  const shown = isSingle ? first : best;
  if (!cli.json && options.plan) await printPlans(attempts);
  else if (!cli.json && shown && !shown.changes.patch.isEmpty) {
    screen.say("");
    await shown.changes.patch.print();
  }
  if (isSingle) reportOne(first);
  else reportSideBySide(attempts, best);
  if (shown) reportFlags(shown);
  // A delivery that is refused says so itself.
  const problem = !(best && (options.apply || options.push)) && shown?.changes.list.problem;
  if (problem) screen.warn(oneLine(problem));

  if (!cli.json) return {};
  return isSingle ? asJson(first) : { tries: attempts.map(asJson), best: best?.name ?? null };
}

async function printPlans(attempts: readonly Attempt[]): Promise<void> {
  // On one terminal, it has just been seen as it was written.
  if (attempts.length === 1 && process.stdout.isTTY && process.stderr.isTTY) return;
  screen.endLine();
  for (const { name, text } of attempts) {
    await print(`${attempts.length > 1 ? `\n# ${oneLine(name)}\n\n` : ""}${plain(text ?? "").trim()}\n`);
  }
}
