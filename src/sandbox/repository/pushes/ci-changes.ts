import { Buffer } from "node:buffer";
import { isCiPath } from "../../../protocol/ci-paths.ts";
import { limits } from "../../../protocol/limits/index.ts";
import type { GitObjects, TreeEntry } from "./git-objects.ts";

const FILE_TYPE = 0o170000;
const FOLDER = 0o040000;

/**
 * The CI definitions in which `commit` differs from every one of `baselines`, where null stands for an empty
 * repository. Undefined if the objects do not suffice to compare it with any of them.
 */
export function ciChanges(
  objects: GitObjects,
  commit: string,
  baselines: readonly (string | null)[],
): string[] | undefined {
  const after = objects.treeOf(commit);
  let changed: Set<string> | undefined;
  for (const baseline of baselines) {
    const before = baseline === null ? null : objects.treeOf(baseline);
    const paths = after !== undefined && before !== undefined ? differingCiPaths(objects, before, after) : undefined;
    if (paths) changed = changed?.intersection(paths) ?? paths;
    if (changed?.size === 0) break;
  }
  return changed && [...changed].map((path) => Buffer.from(path, "latin1").toString()).sort();
}

function differingCiPaths(objects: GitObjects, before: string | null, after: string): Set<string> | undefined {
  const read = (id: string | null): Map<string, TreeEntry> | undefined => (id ? objects.entriesOf(id) : new Map());
  const paths = new Set<string>();
  const folders: [prefix: string, before: string | null, after: string | null][] = [["", before, after]];
  let budget = limits.pushPathBytes;
  for (let next = folders.pop(); next; next = folders.pop()) {
    const [prefix, beforeId, afterId] = next;
    if (beforeId === afterId) continue;
    const [old, present] = [read(beforeId), read(afterId)];
    if (!old || !present) return undefined;
    for (const name of new Set([...old.keys(), ...present.keys()])) {
      // Trees can hold one another many times over, so a few small ones can spell out billions of paths.
      budget -= prefix.length + name.length + 1;
      if (budget < 0) return undefined;
      const [was, is] = [old.get(name), present.get(name)];
      if (was?.id === is?.id && was?.mode === is?.mode) continue;
      const isFile = (was && !folderId(was)) || (is && !folderId(is));
      if (isFile && isCiPath(prefix + name)) paths.add(prefix + name);
      if (folderId(was) || folderId(is)) folders.push([`${prefix}${name}/`, folderId(was), folderId(is)]);
    }
  }
  return paths;
}

function folderId(entry: TreeEntry | undefined): string | null {
  return entry && (entry.mode & FILE_TYPE) === FOLDER ? entry.id : null;
}
