import { createPatch, OMIT_HEADERS } from "diff";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Effect, FileEdit, ToolUse } from "../../src/protocol/sessions/request.ts";
import { clip, jsonBytes, nestsTooDeeply } from "./clip.ts";
import { cutPatch } from "./cut-patch.ts";
import type { Change, Parts, ToolCall } from "./tool-call.ts";

const SUMMARY_BYTES = 2000;
/** The daemon does nothing else while it compares two texts. */
const COMPARED_EDITS = 1000;
const SMALLEST_CUT_BYTES = 200;
/** So that whatever fits as an input fits as a diff, where each line has a sign. */
const EFFECT_BYTES = 2 * limits.toolTextBytes;

/** The start of a file in the sandbox. Empty if the agent's user cannot read it. */
export type ReadFile = (path: string, maxBytes: number) => Promise<string>;

/** A call as events and requests carry it. An input that is too large becomes its JSON text, cut. */
export function showCall({ tool, summary, input = null, parts }: ToolCall): ToolUse {
  const names = { tool: clip(tool, SUMMARY_BYTES).text, summary: clip(summary, SUMMARY_BYTES).text };
  if (nestsTooDeeply(input)) return { ...names, input: null, truncated: true };
  const effect = parts && bounded(effectOf(parts));
  const shown = { ...names, input, ...(effect && { effect }) };
  if (jsonBytes(input) <= limits.toolTextBytes) return shown;
  return { ...shown, input: clip(JSON.stringify(input), limits.toolTextBytes).text, truncated: true };
}

/** For a call that has yet to run. Each file that it writes whole is compared with what that would replace. */
export async function withReplacedFiles(call: ToolCall, read: ReadFile): Promise<ToolCall> {
  if (!call.parts?.changes) return call;
  const changes: Change[] = [];
  for (const change of call.parts.changes) {
    const isBlind = "after" in change && change.before === undefined;
    const before = isBlind ? await read(change.path, limits.comparedFileBytes + 1) : undefined;
    const isKnown = before !== undefined && Buffer.byteLength(before) <= limits.comparedFileBytes;
    changes.push(isKnown ? { ...change, before } : change);
  }
  return { ...call, parts: { ...call.parts, changes } };
}

function effectOf({ command, changes, rest }: Parts): Effect {
  return { command, edits: changes?.map(editOf), rest: { ...rest } };
}

function editOf(change: Change): FileEdit {
  if ("patch" in change) return change;
  const { path, before, after, excerpt, note } = change;
  const patch = hunksOf(before ?? "", after);
  // An excerpt that ends within a line says nothing of how its file ends.
  if (excerpt) return { path, patch: patch.replaceAll(/(?<=\n)\\[^\n]*\n/g, ""), excerpt, note };
  if (before === undefined) return { path, patch, note: "The whole file, in place of any that is there" };
  return { path, patch, note: note ?? (before === "" ? "A new file" : undefined) };
}

function hunksOf(before: string, after: string): string {
  if (before === after) return "";
  const options = { headerOptions: OMIT_HEADERS, context: 3, maxEditLength: COMPARED_EDITS };
  return createPatch("", before, after, "", "", options) ?? oneHunkOf(before, after);
}

/** For texts that differ too much to compare: all from their first difference to their last is replaced. */
function oneHunkOf(before: string, after: string): string {
  const [old = [], next = []] = [before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const shorter = Math.min(old.length, next.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === next[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === next.at(-1 - end)) end++;
  const [removed = [], added = []] = [old, next].map((lines) => lines.slice(start, lines.length - end));
  const range = ({ length }: string[]): string => `${length > 0 ? start + 1 : start},${length}`;
  const signed = (sign: string, lines: string[]): string =>
    lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");
  return `@@ -${range(removed)} +${range(added)} @@\n${signed("-", removed)}${signed("+", added)}`;
}

/** Each of its texts gets the same room, so that no file can hide another. Undefined if they are too many even so. */
function bounded(effect: Effect): Effect | undefined {
  if (jsonBytes(effect) <= EFFECT_BYTES) return effect;
  const { command, edits, rest } = effect;
  const isLong = (value: unknown): value is string =>
    typeof value === "string" && jsonBytes(value) > SMALLEST_CUT_BYTES;
  const texts = [command, ...Object.values(rest), ...(edits ?? []).map(({ patch }) => patch)].filter(isLong);
  // The rest of the room is for the names and the short texts.
  const share = Math.max((0.8 * EFFECT_BYTES) / texts.length, SMALLEST_CUT_BYTES);
  function cutEdit(edit: FileEdit): FileEdit {
    if (jsonBytes(edit.patch) <= share) return edit;
    const { patch, leftOut } = cutPatch(edit.patch, share);
    return { ...edit, patch, note: edit.note ? `${edit.note}. ${leftOut}` : leftOut };
  }
  const fields = Object.entries(rest).map(([name, value]) => [name, isLong(value) ? clip(value, share).text : value]);
  const smaller: Effect = {
    command: command && clip(command, share).text,
    edits: edits?.map(cutEdit),
    rest: Object.fromEntries(fields),
    truncated: true,
  };
  return jsonBytes(smaller) <= EFFECT_BYTES ? smaller : undefined;
}
