import { copyFile, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startTestPlatform } from "./test-platform.ts";

/** One platform for the whole run. Its log is left in `.wrangler/e2e.log`. */
export default async function setup(project) {
  const stateDir = await mkdtemp(join(tmpdir(), "paddock-test-"));
  const { address, stop } = await startTestPlatform(stateDir);
  // Vitest runs no teardown after Ctrl-C, and the server, in a process group of its own, would run on.
  const abandon = () => process.kill(address.pid);
  process.once("exit", abandon);
  project.provide("platform", address);
  return async () => {
    process.off("exit", abandon);
    await stop({ discard: true });
    await mkdir(".wrangler", { recursive: true });
    await copyFile(address.logFile, ".wrangler/e2e.log");
    await rm(stateDir, { recursive: true });
  };
}
