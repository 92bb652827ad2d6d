import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Engine } from "./engine.ts";
import { deploymentRoot, projectRoot } from "./paths.ts";
import { isAlive, SetupError, succeeds } from "./shell.ts";
import type { StandIns } from "./stand-in-images.ts";

export const wranglerBin: string = join(deploymentRoot, "node_modules/wrangler/wrangler-dist/cli.js");

/** All that wrangler gets of this shell: no key in the environment can reach the Worker. */
export function wranglerEnv(engine: Engine, standIns: StandIns | undefined): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    DOCKER_HOST: engine.host,
    PADDOCK_DOCKER_PLATFORM: engine.platform,
    WRANGLER_DOCKER_BIN: join(projectRoot, "scripts/local/docker.sh"),
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_HIDE_BANNER: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    // Local tracing would store the URL of every outbound request.
    X_LOCAL_OBSERVABILITY: "false",
    X_LOCAL_EXPLORER: "false",
    ...(standIns && {
      WRANGLER_CI_OVERRIDE_NETWORK_MODE_HOST: "1",
      MINIFLARE_CONTAINER_EGRESS_IMAGE: standIns.sidecar,
      PADDOCK_BASE_IMAGE: standIns.base,
      PADDOCK_SHIM_IMAGE: standIns.shim,
      PADDOCK_MICROMAMBA_IMAGE: standIns.micromamba,
      PADDOCK_NPM_REGISTRY: standIns.npmRegistry,
    }),
  };
}

export interface DevServer {
  readonly url: string;
  readonly pid: number;
  /** The Worker's, for Chrome's DevTools protocol. */
  readonly inspectorUrl: string;
  readonly logFile: string;
  /** Resolves when wrangler has ended, whoever ended it. */
  readonly ended: Promise<unknown>;
  stop(): Promise<void>;
}

interface DevServerOptions {
  readonly config: string;
  /** For the log and the stored objects. Workers that share it can bind to each other. */
  readonly stateDir: string;
  readonly name: string;
  readonly port: number;
  readonly env: NodeJS.ProcessEnv;
}

/** Runs `wrangler dev`, and resolves when the Worker answers. */
export async function startDevServer({ config, stateDir, name, port, env }: DevServerOptions): Promise<DevServer> {
  const logFile = join(stateDir, `${name}.log`);
  const log = openSync(logFile, "w");
  const inspectorPort = await freePort(0);
  const flags = [
    "--ip=127.0.0.1",
    `--port=${port}`,
    `--inspector-port=${inspectorPort}`,
    "--show-interactive-dev-session=false",
  ];
  const child = spawn(
    process.execPath,
    [wranglerBin, "dev", `--config=${config}`, `--persist-to=${join(stateDir, "data")}`, ...flags],
    {
      // A group of its own, so that Ctrl-C reaches us first and we can save before it stops.
      detached: true,
      stdio: ["ignore", log, log],
      env: { ...env, WRANGLER_REGISTRY_PATH: join(stateDir, "registry"), WRANGLER_WRITE_LOGS: "false" },
    },
  );
  const ended = once(child, "exit");
  await once(child, "spawn");
  const url = `http://127.0.0.1:${port}`;
  const server = {
    url,
    inspectorUrl: `ws://127.0.0.1:${inspectorPort}/ws`,
    pid: Number(child.pid),
    logFile,
    ended,
    stop: () => stopGroup(Number(child.pid)),
  };
  try {
    await waitUntilServing(child, url, logFile);
  } catch (error) {
    await server.stop();
    throw error;
  }
  return server;
}

async function waitUntilServing(child: ChildProcess, url: string, logFile: string): Promise<void> {
  const deadline = Date.now() + 180_000;
  while (!(await succeeds(fetch(`${url}/healthz`, { signal: AbortSignal.timeout(5000) })))) {
    const log = await readFile(logFile, "utf8");
    if (child.exitCode !== null || Date.now() > deadline || /Build failed|runtime failed to start/.test(log)) {
      throw new SetupError(`wrangler did not start:\n${log.slice(-4000)}`);
    }
    await delay(100);
  }
}

/** Ends wrangler and whatever it started. */
export async function stopGroup(pid: number): Promise<void> {
  if (isAlive(pid)) process.kill(pid, "SIGTERM");
  const deadline = Date.now() + 20_000;
  while (isAlive(pid) && Date.now() < deadline) await delay(50);
  if (isAlive(-pid)) process.kill(-pid, "SIGKILL");
}

/** Checks that a port is free, or for 0 finds one that is. */
export async function freePort(port: number): Promise<number> {
  const probe = createServer().listen(port, "127.0.0.1");
  await once(probe, "listening").catch((cause: Error) => {
    throw new SetupError(`Cannot listen on port ${port} (${cause.message}). Set PORT to another.`, { cause });
  });
  const bound = (probe.address() as { port: number }).port;
  await once(probe.close(), "close");
  return bound;
}
