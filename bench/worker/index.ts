import type { Upstreams } from "./forward.ts";
import { type BenchEnv, baseline, paddock, peer, type Side } from "./sides.ts";

export { Bare } from "./bare.ts";
export { Forward } from "./forward.ts";
export { Peer } from "./peer.ts";
export { StockHarness } from "./stock-harness.ts";

const SMALL_FILE = "x".repeat(4096);
const MEGABYTE = 1_000_000;

/** Milliseconds for `work`, as the mean of `times` runs, since a Worker's clock counts only whole ones. */
async function time(work: () => Promise<unknown>, times = 1): Promise<number> {
  const start = performance.now();
  for (let run = 0; run < times; run++) await work();
  return (performance.now() - start) / times;
}

function expectSize(actual: number, expected: number): void {
  if (actual !== expected) throw new Error(`Got ${actual} bytes in place of ${expected}.`);
}

/** Each gives one sample, or does some set-up. */
const works = {
  create: (side: Side, options: { upstreams?: Upstreams; repo?: string }) =>
    time(() => side.create(options).then(() => side.exec(["true"]))),
  async wake(side: Side) {
    await side.sleep();
    return time(() => side.wake().then(() => side.exec(["true"])));
  },
  command: (side: Side, times: number) => time(() => side.exec(["true"]), times),
  write: (side: Side, times: number) => time(() => side.write(SMALL_FILE), times),
  async read(side: Side, times: number) {
    await side.write(SMALL_FILE);
    return time(async () => expectSize((await side.read()).length, SMALL_FILE.length), times);
  },
  burst: (side: Side) => time(() => Promise.all(Array.from({ length: 50 }, () => time(() => side.exec(["true"]), 10)))),
  prepareStreams: (side: Side) => side.prepareStreams(),
  upload(side: Side, megabytes: number) {
    const chunk = new Uint8Array(MEGABYTE).fill(7);
    const { readable, writable } = new FixedLengthStream(megabytes * MEGABYTE);
    const writer = writable.getWriter();
    const feed = (): Promise<void> => time(() => writer.write(chunk), megabytes).then(() => writer.close());
    return time(() => Promise.all([side.upload(readable), feed()]));
  },
  download: (side: Side, megabytes: number) =>
    time(async () => {
      const reader = (await side.download()).body?.getReader({ mode: "byob" });
      let size = 0;
      for (let buffer = new Uint8Array(MEGABYTE); reader; ) {
        const { value } = await reader.readAtLeast(MEGABYTE, buffer);
        if (!value?.length) break;
        size += value.length;
        buffer = new Uint8Array(value.buffer as ArrayBuffer);
      }
      expectSize(size, megabytes * MEGABYTE);
    }),
  /** Gives the moment of the prompt. The scripted model knows that of its first request. */
  async turn(side: Side, { prompt, modelUrl }: { prompt: string; modelUrl: string }) {
    const run = await side.session(modelUrl);
    const promptedAt = Date.now();
    await run(prompt);
    return promptedAt;
  },
  /** For what is measured inside the container: the number that a script prints. */
  script: async (side: Side, script: string) => Number(await side.exec(["bash", "-ec", script])),
  remove: (side: Side) => side.remove(),
};

interface Run {
  readonly side: "baseline" | "peer" | "paddock";
  readonly sandbox: string;
  readonly work: keyof typeof works;
  readonly input: never;
}

export default {
  async fetch(request, env) {
    if (!env.BENCH_TOKEN || request.headers.get("authorization") !== `Bearer ${env.BENCH_TOKEN}`) {
      return new Response("Send the Worker's secret BENCH_TOKEN.", { status: 401 });
    }
    const run = await request.json<Run>();
    const side = { baseline, peer, paddock }[run.side](env, run.sandbox);
    try {
      if (run.work !== "create") await side.open();
      return Response.json({ value: await works[run.work](side, run.input) });
    } catch (error) {
      return new Response(String(error), { status: 500 });
    }
  },
} satisfies ExportedHandler<BenchEnv>;
