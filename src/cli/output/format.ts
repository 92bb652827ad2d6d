import { shellWord } from "../../protocol/plain-text.ts";
import { oneLine } from "./plain.ts";

export function duration(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${seconds % 60 ? ` ${seconds % 60}s` : ""}`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86_400)}d`;
}

/** Such as `3m ago` or `in 2h`. */
export function relativeTime(time: string | undefined): string {
  if (time === undefined) return "";
  const ms = Date.parse(time) - Date.now();
  const span = duration(Math.abs(ms)).split(" ")[0];
  return ms > 1000 ? `in ${span}` : `${span} ago`;
}

/** A word as it must be typed in a shell, for the commands that we suggest. */
export function quoted(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : shellWord(word);
}

const LISTED = 8;

/** Such as `a, b and c`, or `a, b and 12 more`. */
export function listed(names: readonly string[]): string {
  const shown = names.length > LISTED ? [...names.slice(0, LISTED - 1), `${names.length - LISTED + 1} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown.map((name) => oneLine(name)));
}
