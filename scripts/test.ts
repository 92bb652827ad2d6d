import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { dryRunDeploy } from "./local/dry-run.ts";
import { acquireEngine } from "./local/engine.ts";
import { runScript } from "./local/run-script.ts";

const STATIC_CHECKS = [
  ["biome", "check", "--error-on-warnings"],
  ["tsc", "--project", "tsconfig.json"],
  ["tsc", "--project", "tsconfig.node.json"],
  ["knip"],
  ["tsc", "--project", "tsconfig.console.json"],
  ["depcruise", "src", "daemon", "scripts", "bench"],
];

/** Prints a check's output once it has ended, so that it is not mixed with another's. */
async function checkPasses([program = "", ...args]: string[]): Promise<boolean> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  console.log(`$ ${[program, ...args].join(" ")}\n${stdout}${stderr}`.trimEnd());
  return code === 0;
}

/** Runs them two at a time, and starts no more after one has failed. */
async function staticChecksPass(): Promise<boolean> {
  const waiting = STATIC_CHECKS.values();
  let passed = true;
  async function work(): Promise<void> {
    for (const check of waiting) if (passed && !(await checkPasses(check))) passed = false;
  }
  await Promise.all([work(), work()]);
  return passed;
}

async function testsPass(...args: string[]): Promise<boolean> {
  console.log(`\n$ vitest run ${args.join(" ")}`);
  const [code] = await once(spawn("vitest", ["run", ...args], { stdio: "inherit" }), "exit");
  return code === 0;
}

// `npm test` runs everything, `--quick` stops after the quick tier, and any other arguments are vitest's.
await runScript(async () => {
  const args = process.argv.slice(2);
  const isQuick = args.length === 1 && args[0] === "--quick";
  if (args.length > 0 && !isQuick) return (await testsPass(...args)) ? 0 : 1;

  if (!(await staticChecksPass())) return 1;
  if (!(await testsPass("--project=node", "--project=workerd", "--silent=passed-only"))) return 1;
  if (isQuick) return 0;
  if (!(await testsPass("--project=programs"))) return 1;
  const engine = await acquireEngine();
  try {
    await dryRunDeploy(engine);
    return (await testsPass("--project=e2e")) ? 0 : 1;
  } finally {
    await engine.release();
  }
});
