import { join } from "node:path";
import { docker, EngineStuck, engineAgrees, engineState } from "./docker.ts";
import { cacheDir } from "./paths.ts";
import { PrivateEngine } from "./private-engine.ts";
import { SetupError } from "./shell.ts";

export interface Engine {
  /** The value for `DOCKER_HOST`. */
  readonly host: string;
  /** A private engine never pulls. */
  readonly isPrivate: boolean;
  /** What its containers run on without emulation, such as `linux/arm64`. */
  readonly platform: string;
  docker(...args: string[]): Promise<string>;
  release(): Promise<void>;
}

// Socket paths may be only about 100 bytes long, so they do not live under the cache folder.
const privateEngine = new PrivateEngine({ home: join(cacheDir, "engine"), runtimeDir: "/run/paddock" });

/** The machine's own Docker if it runs, else a private engine. */
export async function acquireEngine(): Promise<Engine> {
  const state = process.env.DOCKER_HOST === privateEngine.host ? "absent" : await engineState();
  if (state === "stuck") {
    throw new EngineStuck("Your Docker engine is stuck: `docker info` gets no answer. Restart Docker, and try again.");
  }
  const engine = state === "running" ? await ownEngine() : await joinPrivateEngine();
  return { ...engine, platform: await engine.docker("version", "--format={{.Server.Os}}/{{.Server.Arch}}") };
}

async function ownEngine(): Promise<Omit<Engine, "platform">> {
  const host = await docker(["context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]);
  return { host, isPrivate: false, docker: (...args) => docker(args), release: async () => {} };
}

async function joinPrivateEngine(): Promise<Omit<Engine, "platform">> {
  if (process.platform !== "linux" || process.getuid?.() !== 0) {
    throw new SetupError(
      "Paddock needs a running Docker engine that this user may use (`docker info` must work). " +
        "Without one it can start its own, but only as root on Debian.",
    );
  }
  const release = await privateEngine.join();
  return { host: privateEngine.host, isPrivate: true, docker: (...args) => privateEngine.docker(args), release };
}

export function hasImage(engine: Engine, image: string): Promise<boolean> {
  return engineAgrees(engine.docker("image", "inspect", image));
}

/** Runs a `docker` listing and returns its rows. */
export async function listed(engine: Engine, ...args: string[]): Promise<string[]> {
  return (await engine.docker(...args)).split("\n").filter(Boolean);
}
