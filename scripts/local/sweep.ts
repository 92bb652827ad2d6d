import type { PaddockClient } from "../../src/client/client.ts";
import { itemsOf } from "../../src/client/pages.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Engine } from "./engine.ts";
import { imagesOf, isSnapshot, removeDeletedContainers, removeImages } from "./leftovers.ts";

const SWEEP_MS = 10_000;

interface Options {
  readonly engine: Engine;
  readonly label: string;
  readonly stateDir: string;
  readonly admin: PaddockClient;
}

/**
 * Locally a snapshot is an image that never expires, and the Worker cannot delete it. This removes
 * those that no save needs any more, and deleted sandboxes' containers, until the returned function is called.
 */
export function keepSweeping({ engine, label, stateDir, admin }: Options): () => Promise<void> {
  let unneededBefore = new Set<string>();
  let sweeping = Promise.resolve();

  async function sweep(): Promise<void> {
    const snapshots = (await imagesOf(engine, label)).filter(isSnapshot);
    const needed =
      snapshots.length > 0
        ? await Array.fromAsync(itemsOf((page) => admin.listSnapshots({ ...page, limit: limits.pageItems })))
        : [];
    const unneeded = snapshots.filter((image) => !needed.some((id) => image.includes(id)));
    // Only on second sight: the Worker lists a new snapshot a moment after the engine has it.
    await removeImages(
      engine,
      unneeded.filter((image) => unneededBefore.has(image)),
    );
    unneededBefore = new Set(unneeded);
    await removeDeletedContainers(engine, stateDir);
  }

  const timer = setInterval(() => {
    sweeping = sweeping
      .then(sweep)
      .catch((error: Error) => console.warn(`Old snapshots or containers were not removed: ${error.message}`));
  }, SWEEP_MS);
  return () => {
    clearInterval(timer);
    return sweeping;
  };
}
