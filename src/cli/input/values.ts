import { InvalidArgumentError } from "commander";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function asDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(text.trim().toLowerCase()) ?? [];
  const ms = Math.round(Number(amount) * Number(UNIT_MS[unit]));
  if (ms > 0) return ms;
  throw new InvalidArgumentError("Give a number and a unit, such as 90s, 10m, 2h or 7d.");
}

/** A date, a time, or an age such as `2h`. */
export function asMoment(text: string): string {
  const ms = /^\s*\d{4}-/.test(text) ? Date.parse(text.trim()) : Date.now() - asDuration(text);
  if (Number.isNaN(ms)) throw new InvalidArgumentError("Give a date such as 2026-05-01, or an age such as 2h.");
  return new Date(Math.max(ms, 0)).toISOString();
}

export function asCount(text: string): number {
  const [, amount, unit = ""] = /^(\d+|\d+\.\d+(?=[km]))([km]?)$/.exec(text.trim().toLowerCase()) ?? [];
  const value = Math.round(Number(amount) * ({ k: 1e3, m: 1e6 }[unit] ?? 1));
  if (value > 0) return value;
  throw new InvalidArgumentError("Give a whole number above 0, such as 3 or 500k.");
}

export function asWholeNumber(text: string): number {
  if (/^\d+$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("Give a whole number, such as 0 or 3.");
}

/** A count of tokens, or `none`. Commander would take null for no value at all. */
export function asBudget(text: string): number | "none" {
  if (text.trim().toLowerCase() === "none") return "none";
  if (/^\s*\d/.test(text)) return asCount(text);
  throw new InvalidArgumentError("Give a number of tokens, such as 500k or 80m, or none.");
}

export function budgetOf(tokens: number | "none"): { tokens: number } | null {
  return tokens === "none" ? null : { tokens };
}

/** For an option that may be repeated. */
export function asList(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** As `asList`, and also takes `a,b`. */
export function asWords(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

export function asPairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Write it as key=value.");
  return { ...earlier, [key]: value };
}

export function asProbe(text: string): string {
  if (/^[\w.-]+:(?!80$|443$)\d+$/.test(text)) return text;
  throw new InvalidArgumentError("Write it as host:port, with a port other than 80 and 443.");
}
