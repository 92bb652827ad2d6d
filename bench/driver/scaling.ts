import type { PaddockClient, SandboxClient } from "../../src/client/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { type Comparison, compare } from "./measure.ts";

/** The usual size of each thing that grows. The other side has ten times as much. */
const USUAL = { sandboxes: 99, turns: 12, requests: 1000, files: 1000 };
const SAMPLES = 40;

interface Subject {
  readonly paddock: PaddockClient;
  readonly sandbox: SandboxClient;
  readonly session: string;
}

/** A client for a new owner that has the mock rules and `count` sleeping sandboxes. */
export type NewOwner = (count: number) => Promise<PaddockClient>;

async function grow(newOwner: NewOwner, times: number): Promise<Subject> {
  const paddock = await newOwner(USUAL.sandboxes * times);
  await paddock.createSandbox({ name: "grown", egress: { rules: ["anthropic", "mock"] }, idleTimeoutMs: 3_600_000 });
  const sandbox = paddock.sandbox("grown");
  await sandbox.exec({ command: `mkdir many; cd many; seq ${USUAL.files * times} | xargs touch` });
  await sandbox.exec({
    command: `curl -sS --rate 200/s 'https://mock.test/[1-${USUAL.requests * times}]' > /dev/null`,
  });
  const { id: session } = await sandbox.createSession({ agent: "claude" });
  for (let turn = 0; turn < USUAL.turns * times; turn++)
    await sandbox.submitTurn({ session, prompt: randomId(), wait: true });
  return { paddock, sandbox, session };
}

const CALLS: Record<string, (subject: Subject) => Promise<unknown>> = {
  [`${USUAL.sandboxes + 1} sandboxes: get one by name`]: ({ sandbox }) => sandbox.get(),
  [`${USUAL.sandboxes + 1} sandboxes: list a page`]: ({ paddock }) => paddock.listSandboxes({ limit: 50 }),
  [`${USUAL.turns} turns' events: read the last 50`]: async ({ sandbox }) =>
    Array.fromAsync(await sandbox.events({ tail: 50, follow: false })),
  [`${USUAL.requests} audit rows: read a page`]: ({ sandbox }) => sandbox.audit({ limit: 50 }),
  [`${USUAL.requests} audit rows: make a request`]: ({ sandbox }) =>
    sandbox.exec({ argv: ["curl", "-s", "https://mock.test/"] }),
  [`${USUAL.turns} turns: read a page of the transcript`]: ({ sandbox, session }) =>
    sandbox.readTranscript({ session, limit: 20 }),
  [`${USUAL.turns} turns: run another`]: ({ sandbox, session }) =>
    sandbox.submitTurn({ session, prompt: randomId(), wait: true }),
  [`${USUAL.files} files: write one`]: ({ sandbox }) => sandbox.writeFile({ path: "many/1", body: "text" }),
  [`${USUAL.files} files: list a page`]: ({ sandbox }) => sandbox.listFiles({ path: "many", limit: 50 }),
};

/** Times the same calls, over HTTP, at the usual size and at ten times it. */
export async function* measureScaling(
  newOwner: NewOwner,
): AsyncGenerator<{ name: string } & Comparison<"usual" | "tenfold">> {
  const subjects = { usual: await grow(newOwner, 1), tenfold: await grow(newOwner, 10) };
  for (const [name, call] of Object.entries(CALLS)) {
    const sample = async (size: keyof typeof subjects): Promise<number> => {
      const start = performance.now();
      await call(subjects[size]);
      return performance.now() - start;
    };
    yield { name, ...(await compare(["usual", "tenfold"], { samples: SAMPLES }, sample)) };
  }
}
