import { EventEmitter } from "node:events";
import { BOOT_ID_ENV, DAEMON_PORT, DAEMON_TOKEN_ENV } from "../src/protocol/daemon/control.ts";
import { Activity } from "./activity.ts";
import { exec } from "./commands/exec.ts";
import { mountControl } from "./control.ts";
import { Environment } from "./environment.ts";
import type { Daemon } from "./feature.ts";
import { launchCount } from "./launch/launch.ts";
import { startLauncher } from "./launch/launcher.ts";
import { privilegeKept } from "./launch/privilege-check.ts";
import { Routes } from "./routes.ts";
import { createDaemonServer } from "./server.ts";

const { [DAEMON_TOKEN_ENV]: token, [BOOT_ID_ENV]: bootId } = process.env;
if (!token || !bootId)
  throw new Error(`${DAEMON_TOKEN_ENV} and ${BOOT_ID_ENV} must be set. The sandbox's object sets them.`);
delete process.env[DAEMON_TOKEN_ENV];

// One request's fault must not end everyone's commands and turns.
process.on("unhandledRejection", (error) => console.error(error));

/** All but commands load at their first use, so that a wake does not wait for them. */
function mountFeatures(daemon: Daemon): void {
  const { routes } = daemon;
  routes.on("exec", (request) => exec(daemon, request));
  routes.on("tokens/end", ({ id }) => void daemon.endedTokens.emit(id));
  routes.defer(["processes", "ports"], async () => (await import("./commands/mount.ts")).mountProcesses(daemon));
  routes.defer(["terminals"], async () => (await import("./terminals/mount.ts")).mountTerminals(daemon));
  routes.defer(["files"], async () => (await import("./files/mount.ts")).mountFiles(daemon));
  routes.defer(["previews"], async () => (await import("./previews/mount.ts")).mountPreviews(daemon));
  routes.defer(["repository"], async () => (await import("./repository/mount.ts")).mountRepository(daemon));
  routes.defer(["environment"], async () => (await import("./environments/mount.ts")).mountEnvironments(daemon));
  routes.defer(["agents", "sessions"], async () => (await import("./agents/mount.ts")).mountAgents(daemon));
}

async function start(token: string, bootId: string): Promise<void> {
  await startLauncher();
  const refusal = await privilegeKept();
  const launchesAtBoot = launchCount();
  const daemon: Daemon = {
    routes: new Routes(),
    activity: new Activity(),
    environment: new Environment(),
    endedTokens: new EventEmitter().setMaxListeners(0),
    bootId,
    launches: () => launchCount() - launchesAtBoot,
  };
  mountControl(daemon, refusal);
  if (!refusal) mountFeatures(daemon);
  createDaemonServer(token, daemon).listen(DAEMON_PORT, "0.0.0.0");
}

void start(token, bootId);
