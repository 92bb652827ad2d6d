import { execFile } from "node:child_process";
import { cp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { projectRoot } from "../../scripts/local/paths.ts";
import { BUNDLES, bundle } from "../../scripts/package/bundles.ts";
import type { Scenario } from "./scenarios.ts";

const FOLDER = join(projectRoot, ".wrangler/bench-cli");
const PROGRAMS = { baseline: ["empty.js"], paddock: ["bin/paddock.js", "ls", "--owner=bench"] };

/** The command as a user has it, which is built. A checkout runs its sources. */
async function install(): Promise<void> {
  await rm(FOLDER, { recursive: true, force: true });
  await bundle(BUNDLES.cli, join(FOLDER, "dist"));
  for (const name of ["bin", "package.json"])
    await cp(join(projectRoot, name), join(FOLDER, name), { recursive: true });
  await writeFile(join(FOLDER, "empty.js"), "");
}

/** Each side is a whole process, from its start to its exit. */
export function cliScenario(url: string, token: string): Scenario {
  const env = { PADDOCK_URL: url, PADDOCK_TOKEN: token, HOME: FOLDER };
  let installed: Promise<void> | undefined;
  return {
    name: "`paddock ls`",
    baseline: "an empty Node program",
    target: { ratio: 2 },
    samples: 20,
    async sample(_, side) {
      installed ??= install();
      await installed;
      const startedAt = performance.now();
      await promisify(execFile)(process.execPath, PROGRAMS[side], { cwd: FOLDER, env });
      return performance.now() - startedAt;
    },
  };
}
