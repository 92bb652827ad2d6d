import type { RemoteRegistry } from "../registry/registry.ts";
import { poll } from "./poll.ts";

/** The id of the sandbox with this id or name. It waits for one that is still being created, unless `duringCreation`. */
export async function findSandbox(
  registry: RemoteRegistry,
  reference: string,
  { duringCreation = false } = {},
): Promise<string | undefined> {
  const found = await poll(
    () => registry.sandboxes.find(reference),
    (each) => duringCreation || each?.ready !== 0,
  );
  return found?.id;
}
