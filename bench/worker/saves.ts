import type { Env } from "../../src/env.ts";
import { listAll } from "../../src/objects/r2.ts";
import { SAVES_PREFIX } from "../../src/protocol/save.ts";
import { sandboxOf } from "../../src/sandbox/sandbox.ts";

/** What the benchmark of saves needs besides the API. */
export const savesHelpers: Record<string, (env: Env, sandbox: string) => Promise<unknown>> = {
  /** The save that the timer makes, without the wait for it. */
  save: (env, sandbox) => sandboxOf(env, sandbox).machine.saveChanges(),
  storedBytes: async (env) => (await listAll(env.BACKUPS, SAVES_PREFIX)).reduce((sum, { size }) => sum + size, 0),
  /** It is in the names of the sandbox's containers. */
  objectId: async (env, sandbox) => env.SANDBOXES.idFromName(sandbox).toString(),
};
