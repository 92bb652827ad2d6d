import type { DiffFile, DiffFileList, DiffFileRequest } from "../../protocol/api/diff-files.ts";
import { type Read, useRead } from "../state/query.ts";

/** A diff to show: a sandbox's or a task's. */
export interface DiffSource extends DiffFileList {
  /** The browser remembers under this name which files were viewed. */
  readonly name: string;
  read(request: DiffFileRequest): Promise<Response>;
}

/** A file's part of the patch, or with `original` the patch that creates it as it was. */
export async function readPatch(source: DiffSource, { id }: DiffFile, { original = false } = {}): Promise<Uint8Array> {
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
