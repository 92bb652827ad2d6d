import { startCondaMirror } from "../../scripts/mocks/conda.ts";
import { type Images, startDebianMirror } from "../../scripts/mocks/debian.ts";
import type { PaddockClient } from "../../src/client/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import type { Scenario } from "./scenarios.ts";

const ENVIRONMENT = {
  packages: ["libpq-dev", "graphviz"],
  tools: { node: "22", python: "3.11", postgresql: "17" },
  services: { db: { command: "[ -d ~/db ] || initdb ~/db; postgres -D ~/db", port: 5432 } },
};
const USE_OF_EACH = "dot -V && node --version && python --version && psql --command='select 1' postgres";

/** Both sides are Paddock, timed over HTTP. The baseline has a variable of its own each time, and so shares no base. */
export function environmentScenario(paddock: PaddockClient, images: Images): Scenario {
  let prepared: Promise<unknown> | undefined;

  async function timeToUse(env: Record<string, string>): Promise<number> {
    const startedAt = performance.now();
    const sandbox = paddock.sandbox((await paddock.createSandbox({ environment: ENVIRONMENT, env })).id);
    const { exitCode, stderr } = await sandbox.exec({ command: USE_OF_EACH });
    const elapsedMs = performance.now() - startedAt;
    await sandbox.delete();
    if (exitCode !== 0) throw new Error(`The environment does not work: ${stderr}`);
    return elapsedMs;
  }

  async function prepare(): Promise<void> {
    const mirrors = await Promise.all([
      startDebianMirror(images, ENVIRONMENT.packages),
      startCondaMirror(images, ["nodejs=22"], ["python=3.11", "postgresql=17"]),
    ]);
    for (const { server, rule } of mirrors) {
      server.unref();
      await paddock.putEgressRule(rule);
    }
    await timeToUse({});
  }

  return {
    name: "Second sandbox with Debian packages, two tools and PostgreSQL",
    baseline: "the first",
    target: { ratio: 0.1 },
    samples: 1,
    warmUp: false,
    async sample(_, side) {
      prepared ??= prepare();
      await prepared;
      return timeToUse(side === "paddock" ? {} : { FIRST: randomId() });
    },
  };
}
