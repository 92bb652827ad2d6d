import type * as z from "zod";
import { PaddockError } from "./errors.ts";

const ISSUES_SHOWN = 5;
const MESSAGE_CHARS = 1000;
const UNITS: Partial<Record<string, string>> = { string: "characters", array: "items" };

/** Parses a caller's input, or throws an error that names each bad field. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  options: z.core.ParseContextInternal<z.core.$ZodIssue> = {},
): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainWords, ...options });
  if (result.success) return result.data;
  const { issues } = result.error;
  const code = issues.some(({ path, code }) => code === "invalid_key" && path[0] === "env")
    ? "invalid_env"
    : issues.some((issue) => issue.code === "custom" && issue.params?.tooLarge)
      ? "too_large"
      : "invalid_argument";
  throw new PaddockError(code, issues.slice(0, ISSUES_SHOWN).map(describe).join("; ").slice(0, MESSAGE_CHARS));
}

/** In place of zod's "Too big: expected string to have <=128 characters". */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if ((issue.code !== "too_big" && issue.code !== "too_small") || !issue.inclusive || issue.exact) return undefined;
  const unit = UNITS[issue.origin];
  if (issue.code === "too_big")
    return unit ? `may have at most ${issue.maximum} ${unit}` : `may be at most ${issue.maximum}`;
  if (!unit) return `must be at least ${issue.minimum}`;
  return issue.minimum === 1 ? "may not be empty" : `must have at least ${issue.minimum} ${unit}`;
}

function describe(issue: z.core.$ZodIssue): string {
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  return issue.path.length === 0 ? message : `${issue.path.join(".")}: ${message}`;
}
