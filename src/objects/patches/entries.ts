import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { DiffFile } from "../../protocol/api/diff-files.ts";
import { type Part, partsOf } from "./split.ts";

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** One file of a patch. */
export interface Entry {
  readonly file: DiffFile;
  /** Git's ids of its content. Absent if only its name or mode changes. */
  readonly oldBlob: string | undefined;
  readonly newBlob: string | undefined;
  readonly patch: Uint8Array;
}

export async function* entriesOf(patch: AsyncIterable<Uint8Array>): AsyncGenerator<Entry> {
  let deletion: Part | undefined;
  for await (const part of partsOf(patch)) {
    // Git writes a file that became a link, or the reverse, as a deletion and then an addition.
    const isSameFile = deletion !== undefined && field(deletion, "diff --git") === field(part, "diff --git");
    if (deletion) yield entryOf(deletion, isSameFile ? part : deletion);
    deletion = !isSameFile && field(part, "deleted file mode") ? part : undefined;
    if (!isSameFile && !deletion) yield entryOf(part, part);
  }
  if (deletion) yield entryOf(deletion, deletion);
}

function entryOf(first: Part, last: Part): Entry {
  const parts = first === last ? [first] : [first, last];
  const sum = (name: "bytes" | "additions" | "deletions"): number => parts.reduce((all, part) => all + part[name], 0);
  const patch = first === last ? first.kept : Buffer.concat([wholeLines(first.kept), last.kept]);
  const isBinary = first.isBinary || last.isBinary;
  const [oldBlob, , sameMode] = field(first, "index")?.split(/\.\.| /) ?? [];
  const oldMode = field(first, "old mode") ?? field(first, "deleted file mode") ?? sameMode;
  const newMode = field(last, "new mode") ?? field(last, "new file mode") ?? sameMode;
  const from = field(first, "rename from");
  // Unless it was renamed, the line has the same path twice.
  const paths = field(first, "diff --git") ?? "";
  const file: DiffFile = {
    id: createHash("sha256").update(patch).digest("hex").slice(0, 32),
    path: pathOf(field(first, "rename to") ?? paths.slice(0, paths.length >> 1).replace("a/", "")),
    change: from ? "renamed" : oldMode && newMode ? "modified" : newMode ? "added" : "deleted",
    ...(from && { from: pathOf(from) }),
    ...(oldMode && { oldMode }),
    ...(newMode && { newMode }),
    additions: isBinary ? null : sum("additions"),
    deletions: isBinary ? null : sum("deletions"),
    bytes: sum("bytes"),
    truncated: first.truncated || last.truncated,
  };
  return { file, oldBlob, newBlob: field(last, "index")?.split(/\.\.| /)[1], patch };
}

function field({ header }: Part, name: string): string | undefined {
  return new RegExp(`(?:^|\n)${name} ([^\n]*)`).exec(header)?.[1];
}

function wholeLines(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, bytes.lastIndexOf(0x0a) + 1);
}

/** Git quotes a path with unusual bytes as C would. */
function pathOf(written: string): string {
  const byteOf = (_: string, code: string): string =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code);
  const bytes = written.startsWith('"') ? written.slice(1, -1).replaceAll(/\\([0-7]{3}|.)/g, byteOf) : written;
  return Buffer.from(bytes, "latin1").toString();
}
