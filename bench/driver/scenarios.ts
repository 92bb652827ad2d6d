import { randomId } from "../../src/protocol/ids.ts";
import { DOWNLOAD_MEGABYTES, type OutsideWorld } from "./outside-world.ts";

export type SideName = "baseline" | "paddock";

/** Has the calling Worker do one piece of work on one side, in the shared sandbox unless another is named. */
export type Run = (work: string, input?: unknown, sandbox?: string) => Promise<number>;

export interface Scenario {
  readonly name: string;
  readonly baseline: string;
  /** Who does the baseline's work, if not the bare Durable Object. */
  readonly peer?: "stockContainer";
  /** The most that Paddock's median may be, as a multiple of the baseline's, or above it. */
  readonly target: { readonly ratio: number } | { readonly extra: number };
  readonly unit?: "MB";
  readonly samples: number;
  sample(run: Run, side: SideName): Promise<number>;
}

const FILE_MEGABYTES = 200;
const faster = (times: number): { ratio: number } => ({ ratio: 1 / times });

async function inNewSandbox(run: Run, options: object): Promise<number> {
  const sandbox = randomId();
  const ms = await run("create", options, sandbox);
  await run("remove", undefined, sandbox);
  return ms;
}

const residentMegabytes = (pid: string): string => `awk '/VmRSS/ { print $2 / 1000 }' /proc/${pid}/status`;

const againstThePlatform: Scenario[] = [
  {
    name: "Idle daemon's memory",
    baseline: "bare Node",
    target: { extra: 40 },
    unit: "MB",
    samples: 3,
    sample: (run, side) =>
      run(
        "script",
        side === "paddock"
          ? `sleep 1; ${residentMegabytes("$(pgrep -of '^node .*daemon/main.cjs')")}`
          : `env -i PATH=$PATH node -e 'setTimeout(() => {}, 1500)' & sleep 1; ${residentMegabytes("$!")}`,
      ),
  },
  {
    name: "Warm command",
    baseline: "platform exec",
    target: faster(10),
    samples: 40,
    sample: (run) => run("command"),
  },
  {
    name: "Write 4 KB",
    baseline: "cat through platform exec",
    target: faster(15),
    samples: 40,
    sample: (run) => run("write"),
  },
  {
    name: "Read 4 KB",
    baseline: "cat through platform exec",
    target: faster(15),
    samples: 40,
    sample: (run) => run("read"),
  },
  {
    name: "500 commands, 50 at a time",
    baseline: "platform exec",
    target: faster(12),
    samples: 2,
    sample: (run) => run("burst"),
  },
  {
    name: "Create to first command",
    baseline: "bare start and one exec",
    target: { ratio: 1.2 },
    samples: 10,
    sample: (run) => inNewSandbox(run, {}),
  },
  {
    name: "Wake to first command",
    baseline: "bare start and one exec",
    target: { ratio: 1.2 },
    samples: 10,
    sample: (run) => run("wake", undefined, "sleeper"),
  },
  {
    name: `Upload ${FILE_MEGABYTES} MB`,
    baseline: "bare stream through the port",
    target: faster(0.8),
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

/** The same work, against a resident server behind the `Container` class. */
const againstTheContainerClass = againstThePlatform
  .filter(({ name }) => /command|4 KB/.test(name))
  .map(
    (scenario): Scenario => ({
      ...scenario,
      name: `${scenario.name}, beside the Container class`,
      baseline: "a resident Node server",
      peer: "stockContainer",
      target: { ratio: 1 },
    }),
  );

/** These need nothing but the two Workers, so they also run against a deployment. */
export const selfContained: Scenario[] = [...againstThePlatform, ...againstTheContainerClass];

function egressRequest(name: string, folder: string): Scenario {
  // One connection. The first request pays for the handshake, and is left out.
  const script = `curl -fsS -o /dev/null -w '%{time_total}\\n' 'https://mock.test/${folder}/[0-1000]' | awk 'NR > 1 { sum += $1 } END { print sum }'`;
  return {
    name,
    baseline: "bare forwarding entrypoint",
    target: { ratio: 1.5 },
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
      samples: 3,
      sample: async (run) => inNewSandbox(run, { upstreams, repo: await repository() }),
    },
  ];
}
