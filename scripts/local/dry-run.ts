import { spawnSync } from "node:child_process";
import { MINUTE_MS } from "../../src/protocol/limits/units.ts";
import type { Engine } from "./engine.ts";
import { buildImages } from "./images.ts";
import { SetupError } from "./shell.ts";
import { wranglerBin, wranglerEnv } from "./wrangler.ts";
import { readWranglerConfig } from "./wrangler-config.ts";

/** With BuildKit, wrangler builds the image a second time. */
const DEADLINE_MS = 15 * MINUTE_MS;

/** Has wrangler check and build the real configuration, its images included, and upload nothing. */
export async function dryRunDeploy(engine: Engine): Promise<void> {
  const { standIns } = await buildImages(engine, (await readWranglerConfig()).containers[0].images);
  console.log("\n$ wrangler deploy --dry-run");
  const { status, stdout, stderr, error } = spawnSync(process.execPath, [wranglerBin, "deploy", "--dry-run"], {
    env: wranglerEnv(engine, standIns),
    encoding: "utf8",
    timeout: DEADLINE_MS,
  });
  if (error) throw new SetupError(`wrangler did not finish, and the container engine may be stuck: ${error.message}`);
  if (status !== 0) throw new SetupError(`${stdout}${stderr}`);
  console.log(stdout.slice(stdout.indexOf("Total Upload")));
}
