import { InvalidArgumentError } from "commander";
import type { Budget } from "../../protocol/cost.ts";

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

/** Such as `5`, `$2.50` or `5usd`. */
export function asDollars(text: string): number {
  const [, amount] = /^\$?(\d+\.?\d*|\.\d+) ?(?:usd|\$)?$/i.exec(text.trim()) ?? [];
  if (amount !== undefined) return Number(amount);
  throw new InvalidArgumentError("Give an amount of dollars, such as 5 or 0.25.");
}

/** Dollars, tokens, both with a comma between, or `none`. Commander would take null for no value at all. */
export function asBudget(text: string): Budget | "none" {
  const parts = text
    .toLowerCase()
    .split(",")
    .map((part) => part.trim());
  if (parts.join() === "none") return "none";
  const [usd, ...moreUsd] = parts.filter((part) => /\$|usd/.test(part));
  const [tokens, ...moreTokens] = parts.filter((part) => /^(\d+|[\d.]+[km])$/.test(part));
  // "$1,000" must not be read as one dollar and no tokens, nor "$1,500" as one dollar and 500.
  const isClear = moreUsd.length + moreTokens.length === 0 && !/\d,\d/.test(text);
  if (isClear && [usd, tokens].filter(Boolean).length === parts.length) {
    return { ...(usd && { usd: asDollars(usd) }), ...(tokens && { tokens: asCount(tokens) }) };
  }
  throw new InvalidArgumentError(
    "Give dollars such as 5usd, a number of tokens such as 80m, both as 5usd,80m, or none.",
  );
}

export function budgetOf(given: Budget | "none"): Budget | null {
  return given === "none" ? null : given;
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
