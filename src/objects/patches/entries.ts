import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { DiffFile } from "../../protocol/api/diff-files.ts";
import type { Header } from "./header.ts";
import { type Part, partsOf } from "./split.ts";

/** One file of a patch. */
export interface Entry extends Pick<Header, "oldBlob" | "newBlob"> {
  readonly file: DiffFile;
  readonly patch: Uint8Array;
}

export async function* entriesOf(patch: AsyncIterable<Uint8Array>): AsyncGenerator<Entry> {
  let deletion: Part | undefined;
  for await (const part of partsOf(patch)) {
    // Git writes a file that became a link, or the reverse, as a deletion and then an addition. They stay two if one is
    // binary, since it cannot be shown beside the other.
    const isSameFile =
      part.change === "added" && part.writtenPath === deletion?.writtenPath && !part.isBinary && !deletion.isBinary;
    if (deletion) yield entryOf(deletion, isSameFile ? part : deletion);
    deletion = part.change === "deleted" ? part : undefined;
    if (!isSameFile && !deletion) yield entryOf(part, part);
  }
  if (deletion) yield entryOf(deletion, deletion);
}

function entryOf(first: Part, last: Part): Entry {
  const parts = first === last ? [first] : [first, last];
  const sum = (name: "bytes" | "additions" | "deletions"): number => parts.reduce((all, part) => all + part[name], 0);
  const patch = first === last ? first.kept : Buffer.concat([wholeLines(first.kept), last.kept]);
  const [{ path, from, oldMode, oldBlob, isBinary }, { newMode, newBlob }] = [first, last];
  const file: DiffFile = {
    id: createHash("sha256").update(patch).digest("hex").slice(0, 32),
    path,
    change: first === last ? first.change : "modified",
    ...(from && { from }),
    ...(oldMode && { oldMode }),
    ...(newMode && { newMode }),
    additions: isBinary ? null : sum("additions"),
    deletions: isBinary ? null : sum("deletions"),
    bytes: sum("bytes"),
    truncated: first.truncated || last.truncated,
  };
  return { file, oldBlob, newBlob, patch };
}

function wholeLines(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, bytes.lastIndexOf(0x0a) + 1);
}
