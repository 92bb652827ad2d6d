import { messageOf, PaddockError } from "../../protocol/errors.ts";
import type { RawPath } from "../../protocol/raw-path.ts";
import type { DeliveryHistory, PatchPair } from "./history.ts";
import { type Destination, type Merge, mergeChanges } from "./merge-changes.ts";
import type { ObjectStore } from "./object-store.ts";

/** A checkout's changes now, and what was delivered of them before. */
export interface Work extends PatchPair {
  readonly history: DeliveryHistory;
}

interface NewWork extends Merge {
  /** Files whose earlier changes were delivered and then undone by the user. They are not changed back. */
  readonly undone: RawPath[];
}

/**
 * Merges into a destination the part of the work that it has not been given yet.
 * `name` is the one under which its earlier deliveries were recorded. Without one, only its files count.
 */
export async function mergeNewWork(
  store: ObjectStore,
  work: Work,
  destination: Destination,
  name: string | undefined,
): Promise<NewWork> {
  const earlier = await work.history.list();
  const [start = "", ...trees] = await treesOf(store, [...earlier, work]);
  const now = trees.pop() ?? start;
  const merge = async (from: string, to: string): Promise<Merge> =>
    mergeChanges(await store.changes(from, to), destination);
  /** The first of `candidates` that the destination is at already, seen from the tree `from`. */
  const firstHeld = async (from: string, candidates: string[]): Promise<string> => {
    for (const tree of candidates) {
      const { conflicts, changes } = await merge(from, tree);
      if (conflicts.length + changes.length === 0) return tree;
    }
    return from;
  };

  // The destination has its last delivery, unless the user has gone back to an earlier one, or to none.
  const own = trees.filter((_, index) => name !== undefined && earlier[index]?.wentTo(name));
  const last = own.pop();
  const kept = last === undefined ? start : await firstHeld(last, [start, ...own]);
  // It may also have got a later delivery by another way, as when the user pulls a pushed branch.
  const held = await firstHeld(kept, trees.slice(trees.lastIndexOf(kept) + 1).reverse());

  const missing = await merge(start, held);
  const undone = missing.changes.map(({ path }) => path).filter((path) => !missing.conflicts.includes(path));
  return { ...(await merge(held, now)), undone };
}

/** The tree that all of the snapshots started from, and then the tree of each. They hold only the files that any changes. */
async function treesOf(store: ObjectStore, snapshots: PatchPair[]): Promise<string[]> {
  try {
    const originals = await Promise.all(snapshots.map((each) => store.entriesOf(each.originals)));
    const all = originals.flat();
    const patched = snapshots.map(({ patch }, index) => store.tree([...all, ...(originals[index] ?? [])], patch));
    return await Promise.all([store.tree(all), ...patched]);
  } catch (cause) {
    const advice = "If the sandbox's files were changing meanwhile, try again.";
    throw new PaddockError("conflict", `git does not accept the sandbox's diff. ${advice}\n${messageOf(cause)}`, {
      cause,
    });
  }
}
