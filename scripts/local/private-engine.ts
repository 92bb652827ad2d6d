import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, openSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { installMissing } from "./debian.ts";
import { docker, EngineStuck, engineState } from "./docker.ts";
import { exclusively, isAlive, isRunningWith, SetupError, step } from "./shell.ts";

const START_MS = 120_000;
/** The engine gives each container ten seconds to end. */
const STOP_MS = 30_000;

interface Folders {
  /** Its images, its log and the list of its users. */
  readonly home: string;
  /** Its sockets. */
  readonly runtimeDir: string;
}

/** A Docker engine that all Paddocks on a machine share. It changes no firewall rule and gives containers no route out. */
export class PrivateEngine {
  readonly host: string;
  readonly #folders: Folders;
  readonly #pidFile: string;
  readonly #env: Record<string, string>;

  constructor(folders: Folders) {
    this.host = `unix://${folders.runtimeDir}/docker.sock`;
    this.#folders = folders;
    this.#pidFile = join(folders.home, "dockerd.pid");
    this.#env = { DOCKER_HOST: this.host, DOCKER_BUILDKIT: "0" };
  }

  /** Starts it unless it runs, and returns the way to leave. The last user to leave stops it. */
  async join(): Promise<() => Promise<void>> {
    const users = join(this.#folders.home, "users");
    const ticket = join(users, `${process.pid}-${randomUUID()}`);
    await mkdir(users, { recursive: true });
    await writeFile(ticket, "");
    await this.#ensureRunning();
    return () =>
      exclusively("engine", async () => {
        await rm(ticket);
        const others = (await readdir(users)).filter((name) => isAlive(Number.parseInt(name, 10)));
        if (others.length === 0) await this.#stop();
      });
  }

  /** A call that finds the engine stuck starts it again, and is then tried once more. */
  async docker(args: readonly string[]): Promise<string> {
    try {
      return await docker(args, this.#env);
    } catch (error) {
      if (!(error instanceof EngineStuck)) throw error;
      await this.#ensureRunning();
      return docker(args, this.#env);
    }
  }

  #ensureRunning(): Promise<void> {
    return exclusively("engine", async () => {
      const state = await engineState(this.#env);
      if (state === "running") return;
      if (state === "stuck") console.warn("The private container engine is stuck, so it is being started again");
      await this.#stop();
      await this.#start();
    });
  }

  async #start(): Promise<void> {
    const { home, runtimeDir } = this.#folders;
    const logFile = join(home, "dockerd.log");
    await installMissing({ dockerd: "docker.io", ps: "procps" }, "for a private container engine");
    // From Debian 13 on, the client is a package of its own.
    await installMissing({ docker: "docker-cli" }, "for a private container engine");
    await step(`Starting a private container engine in ${home}`, async () => {
      await mkdir(runtimeDir, { recursive: true });
      await writeFile(join(home, "daemon.json"), "{}");
      await rm(this.#pidFile, { force: true });
      const log = openSync(logFile, "w");
      const engine = spawn(
        "dockerd",
        [
          `--host=${this.host}`,
          `--config-file=${join(home, "daemon.json")}`,
          `--data-root=${join(home, "data")}`,
          `--exec-root=${join(runtimeDir, "exec")}`,
          `--pidfile=${this.#pidFile}`,
          "--iptables=false",
          "--ip-forward=false",
          "--ip-masq=false",
          "--ip=127.0.0.1",
          // workerd reads the gateway from the bridge's settings, which name it only when it is given.
          "--bip=172.29.211.1/24",
        ],
        { detached: true, stdio: ["ignore", log, log], env: { PATH: process.env.PATH } },
      );
      engine.unref();
      const deadline = Date.now() + START_MS;
      while ((await engineState(this.#env)) !== "running") {
        if (engine.exitCode !== null || Date.now() > deadline)
          throw new SetupError(`The container engine did not start. See ${logFile}`);
        await delay(100);
      }
    });
  }

  async #stop(): Promise<void> {
    if (!existsSync(this.#pidFile)) return;
    const pid = Number(await readFile(this.#pidFile, "utf8"));
    const isRunning = (): boolean => isRunningWith(pid, `--pidfile=${this.#pidFile}`);
    for (const signal of ["SIGTERM", "SIGKILL"]) {
      if (!isRunning()) return;
      process.kill(pid, signal);
      const deadline = Date.now() + STOP_MS;
      while (Date.now() < deadline && isRunning()) await delay(100);
    }
  }
}
