import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFile, readFile } from "node:fs/promises";
import type { StepResult } from "../../src/protocol/daemon/environment.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { LogTail } from "./log-tail.ts";
import { describeEnding } from "./script.ts";

const INSTALLER = "/opt/paddock/install-packages.sh";
/** One name a line. Like the packages themselves, it is in a snapshot and not in a backup. */
const INSTALLED = "/var/lib/paddock-packages/installed";

/**
 * The one thing that the daemon runs as root. Nothing of the sandbox's goes in but the names, which the Worker has
 * validated: no variable, no folder and no input.
 */
export async function installPackages(packages: readonly string[]): Promise<StepResult> {
  const installed = (await readFile(INSTALLED, "utf8")).split("\n");
  const missing = packages.filter((name) => !installed.includes(name));
  if (missing.length === 0) return null;

  const log = new LogTail();
  const argv = ["--signal=KILL", String(limits.environmentStepMs / 1000), "/bin/sh", INSTALLER, ...missing];
  const installer = spawn("/usr/bin/timeout", argv, { cwd: "/", env: {}, stdio: ["ignore", "pipe", "pipe"] });
  for (const stream of [installer.stdout, installer.stderr]) stream.on("data", (chunk: Buffer) => log.push(chunk));
  const [exitCode, signal] = (await once(installer, "close")) as [number | null, string | null];
  const output = String(log);
  if (exitCode !== 0) return { failure: describeEnding({ exitCode, signal: signal ?? undefined }), output };
  await appendFile(INSTALLED, `${missing.join("\n")}\n`);
  return { output };
}
