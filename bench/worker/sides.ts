import { getContainer } from "@cloudflare/containers";
import type { PaddockRpc, SandboxRpc } from "paddock-sandbox";
import type { Bare } from "./bare.ts";
import type { Upstreams } from "./forward.ts";
import type { Peer } from "./peer.ts";
import type { StockHarness } from "./stock-harness.ts";

export interface BenchEnv {
  readonly PADDOCK: PaddockRpc;
  readonly BARE: DurableObjectNamespace<Bare>;
  readonly STOCK_HARNESS: DurableObjectNamespace<StockHarness>;
  readonly PEER: DurableObjectNamespace<Peer>;
  readonly BENCH_TOKEN?: string;
}

/** The same work, done with Paddock and without. */
export interface Side {
  create(options: { upstreams?: Upstreams; repo?: string }): Promise<void>;
  /** Finds the sandbox, as a caller does once before it works with it. */
  open(): Promise<void>;
  exec(argv: string[]): Promise<string>;
  write(text: string): Promise<unknown>;
  read(): Promise<string>;
  prepareStreams(): Promise<void>;
  upload(body: ReadableStream<Uint8Array>): Promise<unknown>;
  download(): Promise<Response>;
  /** Returns a function that runs one turn, so that finding the session is not timed. */
  session(modelUrl: string): Promise<(prompt: string) => Promise<void>>;
  sleep(): Promise<unknown>;
  wake(): Promise<void>;
  remove(): Promise<unknown>;
}

export function baseline(env: BenchEnv, name: string): Side {
  const bare = env.BARE.getByName(name);
  const harness = env.STOCK_HARNESS.getByName(name);
  return {
    async create({ upstreams, repo }) {
      await bare.start(upstreams);
      if (repo)
        await bare.exec([
          "sh",
          "-c",
          `git clone -q "$0" . && npm ci --no-audit --no-fund --registry https://registry.test`,
          repo,
        ]);
    },
    open: async () => {},
    exec: (argv) => bare.exec(argv),
    write: (text) => bare.exec(["sh", "-c", "cat > small"], text),
    read: () => bare.exec(["cat", "small"]),
    prepareStreams: () => bare.serveFiles(),
    upload: (body) => bare.stream(body),
    download: () => bare.stream(),
    session: async (modelUrl) => (prompt) => harness.turn(prompt, modelUrl),
    sleep: () => bare.stop(),
    wake: () => bare.start(),
    remove: () => Promise.all([bare.stop(), harness.stop()]),
  };
}

export function peer(env: BenchEnv, name: string): Side {
  const container = getContainer(env.PEER, name);
  async function send(path: string, init?: RequestInit): Promise<Response> {
    const response = await container.fetch(`http://container/v1/${path}`, init);
    if (!response.ok) throw new Error(`sandbox-agent answered ${response.status}: ${await response.text()}`);
    return response;
  }
  // Left alone, the class looks for the port only every 300 ms.
  const start = (): Promise<void> => container.startAndWaitForPorts({ cancellationOptions: { waitInterval: 5 } });
  const notMeasured = (): Promise<never> => Promise.reject(new Error("This work is not measured on the peer."));
  return {
    create: start,
    open: async () => {},
    async exec([command, ...args]) {
      const body = JSON.stringify({ command, args, cwd: "/workspace" });
      const reply = await send("processes/run", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      });
      const { exitCode, stdout, stderr } = await reply.json<{ exitCode: number; stdout: string; stderr: string }>();
      if (exitCode !== 0) throw new Error(`${command} exited with ${exitCode}: ${stderr}`);
      return stdout;
    },
    write: async (body) => (await send("fs/file?path=/workspace/small", { method: "PUT", body })).json(),
    read: async () => (await send("fs/file?path=/workspace/small")).text(),
    prepareStreams: async () => {},
    upload: notMeasured,
    download: notMeasured,
    session: notMeasured,
    sleep: () => container.destroy(),
    wake: start,
    remove: () => container.destroy(),
  };
}

export function paddock(env: BenchEnv, name: string): Side {
  let sandbox: SandboxRpc;
  return {
    async create({ upstreams = {}, repo }) {
      const rules = Object.keys(upstreams).length > 0 ? ["anthropic", "npm", "mock", "git"] : undefined;
      sandbox = await env.PADDOCK.sandbox(name, { egress: { rules }, ...(repo && { repo: { url: repo } }) });
      if (repo) await waitForInstall(sandbox);
    },
    async open() {
      sandbox = await env.PADDOCK.sandbox(name);
    },
    async exec(argv) {
      const { exitCode, stdout, stderr } = await sandbox.exec({ argv });
      if (exitCode !== 0) throw new Error(`${argv[0]} exited with ${exitCode}: ${stderr}`);
      return stdout;
    },
    write: (body) => sandbox.writeFile({ path: "small", body }),
    read: async () => (await sandbox.readFile({ path: "small" })).text(),
    prepareStreams: async () => {},
    upload: (body) => sandbox.writeFile({ path: "large", body }),
    download: () => sandbox.readFile({ path: "large" }),
    async session() {
      const { id: session } =
        (await sandbox.listSessions()).items[0] ?? (await sandbox.createSession({ agent: "claude" }));
      return async (prompt) => {
        const { status, reason } = await sandbox.submitTurn({ session, prompt, wait: true });
        if (status !== "done") throw new Error(`Paddock's turn failed: ${reason}`);
      };
    },
    sleep: () => sandbox.sleep(),
    // The next command does it.
    wake: async () => {},
    remove: () => sandbox.delete(),
  };
}

async function waitForInstall(sandbox: SandboxRpc): Promise<void> {
  for (;;) {
    const { status, untrustedOutput } = (await sandbox.listCheckouts()).items[0]?.install ?? {};
    if (status === "installed") return;
    if (status !== "running" && status !== "pending") throw new Error(`The install is ${status}. ${untrustedOutput}`);
    await scheduler.wait(20);
  }
}
