import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { newSecret } from "../../scripts/local/dev-vars.ts";
import { UNREACHABLE_SOURCES } from "../../scripts/local/package-sources.ts";
import { projectRoot } from "../../scripts/local/paths.ts";
import { runScript } from "../../scripts/local/run-script.ts";
import { withScratchPlatform } from "../../scripts/local/scratch-platform.ts";
import { SetupError } from "../../scripts/local/shell.ts";
import { readWranglerConfig, type WranglerConfig } from "../../scripts/local/wrangler-config.ts";
import { createClient, type PaddockClient } from "../../src/client/index.ts";
import { writeBenchImage } from "./bench-image.ts";
import { cliScenario } from "./cli-scenario.ts";
import { environmentScenario } from "./environment-scenario.ts";
import { compare } from "./measure.ts";
import { type OutsideWorld, startOutsideWorld } from "./outside-world.ts";
import { BASELINE_HEAD, baselineRow, SAVES_HEAD, SCALING_HEAD, savesRow, scalingRow } from "./report.ts";
import { SavesBenchmark } from "./saves.ts";
import { measureScaling } from "./scaling.ts";
import { type Run, type Scenario, type SideName, selfContained, withOutsideWorld } from "./scenarios.ts";
import { taskScenario } from "./task-scenario.ts";
import { trailScenario } from "./trail-scenario.ts";

// npm run bench -- [--only PATTERN] [--samples MOST] [--json FILE] [--url URL | --scaling | --saves]
const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    samples: { type: "string", default: "Infinity" },
    json: { type: "string", default: join(projectRoot, "dist/bench.json") },
    url: { type: "string" },
    scaling: { type: "boolean" },
    saves: { type: "boolean" },
  },
});

function isAskedFor({ name, baseline }: Scenario): boolean {
  return new RegExp(flags.only, "i").test(`${name}: ${baseline}`);
}

async function runScenarios(url: string, token: string, scenarios: Scenario[], upstreams?: object): Promise<number> {
  const runOn =
    (side: SideName | "peer"): Run =>
    async (work, input, sandbox = "shared") => {
      const body = JSON.stringify({ side, sandbox, work, input });
      const response = await fetch(`${url}/bench`, {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body,
      });
      if (!response.ok) throw new SetupError(`${work} failed for ${side}: ${(await response.text()).slice(0, 2000)}`);
      return ((await response.json()) as { value: number }).value;
    };
  const runs = { baseline: runOn("baseline"), peer: runOn("peer"), paddock: runOn("paddock") };
  const results: object[] = [];
  const clear = async (): Promise<void> => {
    for (const run of Object.values(runs))
      for (const name of ["shared", "sleeper", "agent"]) await run("remove", undefined, name);
  };
  // A deployment keeps what a run that was cut off has left.
  await clear();
  try {
    for (const run of Object.values(runs)) {
      await run("create", { upstreams });
      await run("prepareStreams");
    }
    console.log(BASELINE_HEAD);
    for (const scenario of scenarios.filter(isAskedFor)) {
      const { name, baseline: against, target, unit = "ms", warmUp } = scenario;
      const sampling = { samples: Math.min(scenario.samples, Number(flags.samples)), warmUp };
      const sides = { baseline: runs[scenario.side ?? "baseline"], paddock: runs.paddock };
      const result = await compare(["baseline", "paddock"], sampling, (side) => scenario.sample(sides[side], side));
      results.push({ name, against, target, unit, ...result });
      console.log(baselineRow(scenario, result));
    }
  } finally {
    await clear();
  }
  return writeResults(results);
}

async function runScaling(url: string, token: string, world: OutsideWorld): Promise<number> {
  const results: object[] = [];
  const newOwner = async (count: number): Promise<PaddockClient> => {
    const owner = `owner-of-${count}`;
    await fetch(`${url}/bench/sleepers`, { method: "POST", body: JSON.stringify({ owner, count }) });
    const paddock = createClient({ url, token, owner });
    await world.addRules(paddock);
    return paddock;
  };
  console.log(SCALING_HEAD);
  for await (const result of measureScaling(newOwner)) {
    results.push(result);
    console.log(scalingRow(result));
  }
  return writeResults(results);
}

async function runSaves(benchmark: SavesBenchmark): Promise<number> {
  const results: object[] = [];
  console.log(SAVES_HEAD);
  for await (const result of benchmark.run()) {
    results.push(result);
    console.log(savesRow(result));
  }
  return writeResults(results);
}

async function writeResults(results: object[]): Promise<number> {
  await mkdir(dirname(flags.json), { recursive: true });
  await writeFile(flags.json, JSON.stringify(results, null, 2));
  console.log(`\nThe same as JSON: ${flags.json}`);
  return 0;
}

/** Paddock's configuration and the benchmark's, as one Worker. */
async function localConfig(): Promise<WranglerConfig> {
  const [product, bench] = await Promise.all([readWranglerConfig(), readWranglerConfig("bench/wrangler.jsonc")]);
  const images = { default: { dockerfile: await writeBenchImage() } };
  const [sandboxes] = product.containers;
  return {
    ...product,
    main: "bench/worker/local.ts",
    services: bench.services,
    containers: [{ ...sandboxes, images }, ...bench.containers],
    durable_objects: { bindings: [...product.durable_objects.bindings, ...bench.durable_objects.bindings] },
    migrations: [...product.migrations, ...bench.migrations],
    vars: { ...product.vars, ...UNREACHABLE_SOURCES, PADDOCK_NPM_REGISTRY: "https://registry.test/" },
  };
}

await runScript(async (interrupted) => {
  if (flags.url) return runScenarios(flags.url, process.env.BENCH_TOKEN ?? "", selfContained);

  const secrets = { BENCH_TOKEN: newSecret() };
  return withScratchPlatform(
    { interrupted, secrets, config: await localConfig() },
    async ({ server: { url }, engine, imageTags }, token) => {
      const world = await startOutsideWorld();
      if (flags.scaling) return runScaling(url, token, world).finally(world.close);
      const paddock = createClient({ url, token, owner: "bench" });
      await world.addRules(paddock);
      if (flags.saves) {
        const only = new RegExp(flags.only, "i");
        return runSaves(
          new SavesBenchmark({ url, paddock, only, mostSaves: Number(flags.samples), dockerHost: engine.host }),
        ).finally(world.close);
      }
      return runScenarios(
        url,
        secrets.BENCH_TOKEN,
        [
          ...selfContained,
          ...withOutsideWorld(world),
          taskScenario(paddock, world),
          cliScenario(url, token),
          trailScenario(url),
          environmentScenario(paddock, { dockerHost: engine.host, imageTags }),
        ],
        world.upstreams,
      ).finally(world.close);
    },
  );
});
