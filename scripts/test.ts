import { spawn } from "node:child_process";
import { once } from "node:events";
import { dryRunDeploy } from "./local/dry-run.ts";
import { acquireEngine } from "./local/engine.ts";
import { runTask } from "./local/task.ts";

const QUICK_TIER = [
  ["biome", "check", "--error-on-warnings"],
  ["tsc", "--project", "tsconfig.json"],
  ["tsc", "--project", "tsconfig.node.json"],
  ["tsc", "--project", "tsconfig.console.json"],
  ["depcruise", "src", "daemon", "scripts", "bench"],
  ["knip"],
  ["vitest", "run", "--project=node", "--project=workerd"],
];

async function passes([program = "", ...args]: string[]): Promise<boolean> {
  console.log(`\n$ ${[program, ...args].join(" ")}`);
  const [code] = await once(spawn(program, args, { stdio: "inherit" }), "exit");
  return code === 0;
}

// `npm test` runs everything, `--quick` stops before the containers, and any other arguments are vitest's.
await runTask(async () => {
  const args = process.argv.slice(2);
  const isQuick = args.length === 1 && args[0] === "--quick";
  if (args.length > 0 && !isQuick) return (await passes(["vitest", "run", ...args])) ? 0 : 1;

  for (const check of QUICK_TIER) if (!(await passes(check))) return 1;
  if (isQuick) return 0;
  const engine = await acquireEngine();
  try {
    await dryRunDeploy(engine);
    return (await passes(["vitest", "run", "--project=e2e"])) ? 0 : 1;
  } finally {
    await engine.release();
  }
});
