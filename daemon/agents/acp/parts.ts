import { type Change, commandInput, editInput, type Parts } from "../tool-call.ts";
import type { Call } from "./cli.ts";

/** Takes apart the input of a call that runs a command or edits files. */
export function partsOf({ kind, content }: Call, input: unknown): Parts | undefined {
  if (kind === "execute") return commandInput.safeParse(input).data;
  const diffs = (content ?? []).filter((part) => part.type === "diff");
  if (diffs.length === 0) return kind === "edit" ? editInput.safeParse(inSnakeCase(input)).data : undefined;
  const changes = diffs.map(({ path, oldText, newText }): Change => ({ path, before: oldText ?? "", after: newText }));
  // The protocol does not say which fields of the input a diff was made from, so only their text can.
  const isShown = (value: unknown): boolean =>
    typeof value === "string" &&
    diffs.some(({ path, oldText, newText }) => value === path || oldText?.includes(value) || newText.includes(value));
  return { changes, rest: Object.fromEntries(fieldsOf(input).filter(([, value]) => !isShown(value))) };
}

function fieldsOf(input: unknown): [string, unknown][] {
  return typeof input === "object" ? Object.entries(input ?? {}) : input === undefined ? [] : [["input", input]];
}

function inSnakeCase(input: unknown): object {
  const inLower = (name: string): string => name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(fieldsOf(input).map(([name, value]) => [inLower(name), value]));
}
