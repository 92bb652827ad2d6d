import { randomId } from "../../src/protocol/ids.ts";
import type { Sampling } from "./measure.ts";
import { DOWNLOAD_MEGABYTES, type OutsideWorld } from "./outside-world.ts";

export type SideName = "baseline" | "paddock";

/** Has the calling Worker do one piece of work on one side, in the shared sandbox unless another is named. */
export type Run = (work: string, input?: unknown, sandbox?: string) => Promise<number>;

export interface Scenario extends Sampling {
  readonly name: string;
  readonly baseline: string;
  /** Who does the baseline's work, if not the bare Durable Object. */
  readonly side?: "peer";
  /** The most that Paddock's median may be, as a multiple of the baseline's, or above it. */
  readonly target?: { readonly ratio: number } | { readonly extra: number };
  readonly unit?: "MB";
  sample(run: Run, side: SideName): Promise<number>;
}

type Work = Omit<Scenario, "baseline">;

const FILE_MEGABYTES = 200;
const faster = (times: number): { ratio: number } => ({ ratio: 1 / times });

async function inNewSandbox(run: Run, options: object): Promise<number> {
  const sandbox = randomId();
  const ms = await run("create", options, sandbox);
  await run("remove", undefined, sandbox);
  return ms;
}

const residentMegabytes = (pid: string): string => `awk '/VmRSS/ { print $2 / 1000 }' /proc/${pid}/status`;

const burst: Work = { name: "500 commands, 50 at a time", samples: 5, sample: (run) => run("burst") };
const create: Work = { name: "Create to first command", samples: 10, sample: (run) => inNewSandbox(run, {}) };
const wake: Work = { name: "Wake to first command", samples: 10, sample: (run) => run("wake", undefined, "sleeper") };

const PEER = { baseline: "sandbox-agent", side: "peer" } as const;
const NO_SLOWER = { ...PEER, target: { ratio: 1 } };

const againstThePeer: Scenario[] = [
  { ...NO_SLOWER, name: "Warm command", samples: 40, sample: (run) => run("command", 25) },
  { ...NO_SLOWER, name: "Write 4 KB", samples: 40, sample: (run) => run("write", 25) },
  { ...NO_SLOWER, name: "Read 4 KB", samples: 40, sample: (run) => run("read", 25) },
  { ...NO_SLOWER, ...burst },
  { ...PEER, ...create },
  { ...PEER, ...wake },
];

const againstThePlatform: Scenario[] = [
  {
    name: "Idle daemon's memory",
    baseline: "bare Node",
    target: { extra: 40 },
    unit: "MB",
    samples: 3,
    async sample(run, side) {
      if (side === "baseline")
        return run(
          "script",
          `env -i PATH=$PATH node -e 'setTimeout(() => {}, 1500)' & sleep 1; ${residentMegabytes("$!")}`,
        );
      // Not the shared sandbox, whose daemon has run thousands of commands by now.
      const sandbox = randomId();
      const script = `sleep 1; ${residentMegabytes("$(pgrep -of '^node .*daemon/main.cjs')")}`;
      return run("script", script, sandbox).finally(() => run("remove", undefined, sandbox));
    },
  },
  {
    name: "Warm command",
    baseline: "platform exec",
    target: faster(10),
    samples: 10,
    sample: (run) => run("command", 5),
  },
  {
    name: "Write 4 KB",
    baseline: "cat through platform exec",
    target: faster(15),
    samples: 10,
    sample: (run) => run("write", 5),
  },
  {
    name: "Read 4 KB",
    baseline: "cat through platform exec",
    target: faster(15),
    samples: 10,
    sample: (run) => run("read", 5),
  },
  { ...burst, baseline: "platform exec", target: faster(12), samples: 1, warmUp: false },
  { ...create, baseline: "bare start and one exec", target: { ratio: 1.1 } },
  { ...wake, baseline: "bare start and one exec", target: { ratio: 1.3 } },
  {
    name: `Upload ${FILE_MEGABYTES} MB`,
    baseline: "bare stream through the port",
    target: { ratio: 1.3 },
    samples: 5,
    sample: (run) => run("upload", FILE_MEGABYTES),
  },
  {
    name: `Download ${FILE_MEGABYTES} MB`,
    baseline: "bare stream through the port",
    target: faster(0.8),
    samples: 5,
    sample: (run) => run("download", FILE_MEGABYTES),
  },
];

/** These need nothing but the two Workers, so they also run against a deployment. */
export const selfContained: Scenario[] = [...againstThePeer, ...againstThePlatform];

function egressRequest(name: string, folder: string): Scenario {
  // One connection. The first request pays for the handshake, and is left out.
  const script = `curl -fsS -o /dev/null -w '%{time_total}\\n' 'https://mock.test/${folder}/[0-1000]' | awk 'NR > 1 { sum += $1 } END { print sum }'`;
  return {
    name,
    baseline: "bare forwarding entrypoint",
    target: { ratio: 1.3 },
    samples: 10,
    sample: (run) => run("script", script),
  };
}

/** These need mocks on loopback, which a deployment cannot reach. */
export function withOutsideWorld({ model, upstreams, repository }: OutsideWorld): Scenario[] {
  return [
    egressRequest("Egress request", "bytes"),
    egressRequest("Egress request, whose JSON reply is searched for the key", "json"),
    {
      name: `Egress download, ${DOWNLOAD_MEGABYTES} MB`,
      baseline: "bare forwarding entrypoint",
      target: faster(0.9),
      samples: 5,
      sample: (run) =>
        run("script", "curl -fsS -o /dev/null -w '%{time_total}' https://mock.test/large | awk '{ print $1 * 1000 }'"),
    },
    {
      name: "Follow-up turn, to first model request",
      baseline: "stock harness",
      target: faster(5),
      samples: 10,
      async sample(run) {
        const prompt = `prompt-${randomId()}`;
        let heardAt = Number.POSITIVE_INFINITY;
        model.on(prompt, () => {
          heardAt = Math.min(heardAt, Date.now());
          return { say: "Done." };
        });
        const promptedAt = await run("turn", { prompt, modelUrl: model.url }, "agent");
        return heardAt - promptedAt;
      },
    },
    {
      name: "Ready checkout with dependencies",
      baseline: "clone and install",
      target: faster(5),
      samples: 2,
      sample: async (run) => inNewSandbox(run, { upstreams, repo: await repository() }),
    },
  ];
}
