import { createHash } from "node:crypto";
import { mkdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { lock } from "proper-lockfile";
import { createClient, type PaddockClient } from "../../src/client/client.ts";
import { acquireEngine, type Engine } from "./engine.ts";
import { buildImages } from "./images.ts";
import { imagesOf, isSnapshot, removeContainers, removeImages } from "./leftovers.ts";
import { packageSourcesOf } from "./package-sources.ts";
import { announce, stopOrphan } from "./server-file.ts";
import { SetupError } from "./shell.ts";
import { keepSweeping } from "./sweep.ts";
import { type DevServer, freePort, startDevServer, wranglerEnv } from "./wrangler.ts";
import { readWranglerConfig, type WranglerConfig, writeLocalConfig } from "./wrangler-config.ts";

export interface PlatformOptions {
  readonly stateDir: string;
  /** 0 takes a free one. */
  readonly port: number;
  /** The Worker's secrets. It gets no others. */
  readonly secrets: { PADDOCK_ADMIN_TOKEN: string } & Record<string, string>;
  /** In place of `wrangler.jsonc`. */
  readonly config?: WranglerConfig;
}

export interface Platform {
  readonly server: DevServer;
  readonly engine: Engine;
  /** On every container and image of this state folder. */
  readonly label: string;
  /** The environment for another `wrangler` on the same engine. */
  readonly env: NodeJS.ProcessEnv;
  readonly imageTags: Record<string, string>;
  readonly admin: PaddockClient;
  /** Ends all that was started, saving nothing. With `discard` the snapshots go too. */
  stop(options?: { discard: boolean }): Promise<void>;
}

/** Sets up whatever is missing and runs Paddock on this machine, with real containers. */
export async function startPlatform(options: PlatformOptions): Promise<Platform> {
  const undo: (() => Promise<void>)[] = [];
  let discard = false;
  const stop: Platform["stop"] = async (stopping) => {
    discard = stopping?.discard ?? false;
    for (let step = undo.pop(); step; step = undo.pop())
      await step().catch((error: Error) => console.error(error.message));
  };

  try {
    const { stateDir, secrets } = options;
    undo.push(await claimStateDir(stateDir));
    const label = `paddock.state=${createHash("sha256")
      .update(await realpath(stateDir))
      .digest("hex")
      .slice(0, 16)}`;
    const engine = await acquireEngine();
    undo.push(() => engine.release());

    const config = options.config ?? (await readWranglerConfig());
    const { tags, standIns } = await buildImages(engine, config.containers[0].images);
    await stopOrphan(stateDir);
    await removeContainers(engine, stateDir);
    undo.push(async () => {
      await removeContainers(engine, stateDir);
      await removeImages(
        engine,
        (await imagesOf(engine, label)).filter((image) => discard || !isSnapshot(image)),
      );
    });

    const port = await freePort(options.port);
    const env = wranglerEnv(engine, standIns);
    const path = await writeLocalConfig({
      folder: join(stateDir, "run"),
      config: { ...config, vars: { ...(await packageSourcesOf(engine.docker, String(tags.default))), ...config.vars } },
      imageTags: tags,
      label,
      secrets,
      port,
    });
    const server = await startDevServer({ config: path, stateDir, name: "paddock", port, env });
    undo.push(
      server.stop,
      await announce(stateDir, { url: server.url, pid: server.pid, token: secrets.PADDOCK_ADMIN_TOKEN }),
    );

    const admin = createClient({ url: server.url, token: secrets.PADDOCK_ADMIN_TOKEN });
    undo.push(keepSweeping({ engine, label, stateDir, admin }));
    return { server, engine, label, env, imageTags: tags, admin, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Keeps any other Paddock out of the folder, until the returned function is called. */
export async function claimStateDir(stateDir: string): Promise<() => Promise<void>> {
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  // The retries outlast the lock of a Paddock that was killed.
  const options = {
    lockfilePath: join(stateDir, "lock"),
    stale: 10_000,
    retries: { retries: 24, factor: 1, minTimeout: 500 },
  };
  return lock(stateDir, options).catch((cause: unknown) => {
    throw new SetupError(`Another Paddock is using ${stateDir}. Stop it, or set PADDOCK_STATE_DIR to another folder.`, {
      cause,
    });
  });
}
