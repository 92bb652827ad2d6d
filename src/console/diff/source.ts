import type { DiffFile, DiffFileList, DiffFileRequest } from "../../protocol/api/diff-files.ts";
import { type Read, useRead } from "../state/query.ts";
import { type Bytes, binarySide, createdBy, hasDelta } from "./patch/binary.ts";

/** A diff to show: a sandbox's or a task's. */
export interface DiffSource extends DiffFileList {
  /** The browser remembers under this name which files were viewed. */
  readonly name: string;
  read(request: DiffFileRequest): Promise<Response>;
}

/** A file's part of the patch, or with `original` the patch that creates it as it was. */
async function readPatch(source: DiffSource, { id }: DiffFile, { original = false } = {}): Promise<Uint8Array> {
  return new Uint8Array(await (await source.read({ file: id, ...(original && { original }) })).arrayBuffer());
}

export function usePatch(
  source: DiffSource,
  file: DiffFile,
  { original = false, enabled = true } = {},
): Read<Uint8Array> {
  const load = (): Promise<Uint8Array> => readPatch(source, file, { original });
  // The id is a hash of the content, so no event can outdate this.
  return useRead(["diff file", file.id, original], load, { enabled, staleTime: "static" });
}

/** Each side may fail by itself, by being too large. */
export async function readBinarySides(
  source: DiffSource,
  file: DiffFile,
): Promise<{ before?: Promise<Bytes>; after?: Promise<Bytes> }> {
  const patch = await readPatch(source, file);
  if (file.change === "added") return { after: binarySide(patch, "new") };
  if (file.change === "deleted") return { before: binarySide(patch, "old") };
  if (!hasDelta(patch)) return { before: binarySide(patch, "old"), after: binarySide(patch, "new") };
  const before = createdBy(await readPatch(source, file, { original: true }));
  return { before, after: before.then((bytes) => binarySide(patch, "new", bytes)) };
}
