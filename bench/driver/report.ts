import type { Comparison, Figures } from "./measure.ts";
import type { SaveResult } from "./saves.ts";
import type { Scenario, SideName } from "./scenarios.ts";

const round = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en");
const show = ({ median, p95 }: Figures, unit = "ms"): string => `${round(median)} (${round(p95)}) ${unit}`;
const relative = (ratio: number): string => (ratio < 1 ? `${round(1 / ratio)}× faster` : `${round(ratio)}× the time`);
const row = (...cells: string[]): string => `| ${cells.join(" | ")} |`;
const head = (...titles: string[]): string => `\n${row(...titles)}\n|${"---|".repeat(titles.length)}`;

export const BASELINE_HEAD = head("Work", "Baseline", "Its median (p95)", "Paddock's", "Paddock is", "Target");

export function baselineRow({ name, baseline: against, target, unit }: Scenario, result: Comparison<SideName>): string {
  const { baseline, paddock, ratio } = result;
  const cells = [name, against, show(baseline, unit), show(paddock, unit)];
  if (!target) return row(...cells, relative(ratio), "none");
  const [actual, wanted, words] =
    "ratio" in target
      ? [ratio, target.ratio, relative]
      : [paddock.median - baseline.median, target.extra, (extra: number) => `${round(extra)} ${unit} more`];
  return row(...cells, words(actual), `${words(wanted)}: ${actual <= wanted ? "met" : "missed"}`);
}

export const SCALING_HEAD = head("The usual size, and a call", "Median (p95)", "At ten times the size", "Ratio");

export function scalingRow({
  name,
  usual,
  tenfold,
  ratio,
}: { name: string } & Comparison<"usual" | "tenfold">): string {
  return row(name, show(usual), show(tenfold), round(ratio));
}

export const SAVES_HEAD = head("Work", "Measured", "Target");

export function savesRow({ name, measured, isMet }: SaveResult): string {
  return row(name, measured, isMet === undefined ? "none" : isMet ? "met" : "missed");
}
