// Locally the calling Worker shares a runtime with Paddock, as on Cloudflare it shares a thread.
// Between two `wrangler dev`s each call would cross a socket that the baselines' calls do not.
import type { Env } from "../../src/env.ts";
import product from "../../src/index.ts";
import { DEFAULT_SETTINGS } from "../../src/operations/sandboxes.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { registryOf } from "../../src/registry/registry.ts";
import { sandboxOf } from "../../src/sandbox/sandbox.ts";
import bench from "./index.ts";
import { savesHelpers } from "./saves.ts";
import type { BenchEnv } from "./sides.ts";
import { timeCommands } from "./trail-cost.ts";

export {
  Automations,
  Deletion,
  DirectoryBackupGateway,
  Egress,
  Paddock,
  Registry,
  Sandbox,
  SaveGateway,
  Task,
  Trail,
  Usage,
  Webhooks,
} from "../../src/index.ts";
export { Bare, Forward, Peer, StockHarness } from "./index.ts";

/** Gives an owner many sandboxes without starting a container for each, which would take a quarter of an hour. */
async function addSleepers(env: Env, { owner, count }: { owner: string; count: number }): Promise<Response> {
  const { sandboxes } = registryOf(env, owner);
  for (let made = 0; made < count; made++) {
    const id = randomId();
    const sandbox = sandboxOf(env, id);
    await sandbox.existence.create({ id, owner, name: id, createdAt: Date.now(), settings: DEFAULT_SETTINGS });
    await sandboxes.add(await sandbox.profile.summary());
    await sandboxes.markReady(id);
  }
  return new Response();
}

export default {
  async fetch(request, env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/bench") return bench.fetch(request, env);
    if (pathname === "/bench/sleepers") return addSleepers(env, await request.json());
    if (pathname === "/bench/trail") return timeCommands(env, await request.json());
    const helper = savesHelpers[pathname.replace("/bench/saves/", "")];
    if (helper) return Response.json((await helper(env, await request.text())) ?? null);
    return product.fetch?.(request, env, ctx) as Promise<Response>;
  },
} satisfies ExportedHandler<Env & BenchEnv>;
