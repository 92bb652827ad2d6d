import { pathBytes, type RawPath } from "../../../../src/protocol/raw-path.ts";

/** A file as a git tree lists it. */
export interface Entry {
  readonly mode: string;
  readonly id: string;
}

export type Files = Map<RawPath, Entry>;

export const MODES = { file: "100644", executable: "100755", link: "120000", submodule: "160000" } as const;

/** The form in which `node:fs` takes a path as it is. */
export function onDisk(...parts: RawPath[]): Buffer {
  return pathBytes(parts.join("/"));
}

export function isInside(path: RawPath, folder: RawPath): boolean {
  return path.startsWith(`${folder}/`);
}

export function isSame(one: Entry | undefined, other: Entry | undefined): boolean {
  return one?.id === other?.id && one?.mode === other?.mode;
}

export function differingPaths(before: Files, after: Files): RawPath[] {
  const paths: RawPath[] = [];
  for (const [path, entry] of after) if (!isSame(entry, before.get(path))) paths.push(path);
  for (const path of before.keys()) if (!after.has(path)) paths.push(path);
  return paths;
}

export function setOrDelete(files: Files, path: RawPath, entry: Entry | undefined): void {
  if (entry) files.set(path, entry);
  else files.delete(path);
}

export function only(files: Files, paths: Iterable<RawPath>): Files {
  const chosen: Files = new Map();
  for (const path of paths) {
    const entry = files.get(path);
    if (entry) chosen.set(path, entry);
  }
  return chosen;
}

/** The regular files of this name, in any folder. */
export function named(files: Files, name: string): [RawPath, Entry][] {
  return [...files].filter(
    ([path, { mode }]) => (path === name || path.endsWith(`/${name}`)) && mode.startsWith("100"),
  );
}

/** The input of `git update-index -z --index-info`. */
export function indexInfo(files: Files): string {
  return Array.from(files, ([path, { mode, id }]) => `${mode} ${id}\t${path}\0`).join("");
}
