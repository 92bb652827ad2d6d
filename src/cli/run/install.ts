import { setTimeout as delay } from "node:timers/promises";
import type { SandboxClient } from "../../client/index.ts";
import type { Install } from "../../protocol/api/repository.ts";
import { plain } from "../../protocol/plain-text.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";

const POLL_MS = 300;
const FAILURE_LINES = 10;

/** Runs nothing in the container, which would keep the install from serving as a warm start. */
export async function awaitInstall(sandbox: SandboxClient, signal: AbortSignal): Promise<void> {
  const current = async (): Promise<Install | undefined> => {
    const details = await sandbox.get({}, { signal });
    // An install that a crash cut short goes on only at the next wake.
    const { checkouts } = details.state === "running" ? details : await sandbox.wake({}, { signal });
    return checkouts[0]?.install;
  };
  const isUnderWay = (): boolean => install?.status === "pending" || install?.status === "running";
  let install = await current();
  if (isUnderWay()) {
    await screen.during("Preparing dependencies", async (progress) => {
      while (isUnderWay()) {
        if (install?.command) progress(`(${install.command})`);
        await delay(POLL_MS);
        install = await current();
      }
    });
  }
  if (install) reportInstall(install);
}

export function reportInstall(install: Install): void {
  const { status, incomplete, command = "", reason = "" } = install;
  if (status === "installed" && !incomplete) screen.say(err.dim(`Installed dependencies (${oneLine(command)})`));
  if (status !== "failed" && !incomplete) return;
  screen.warn(`${incomplete ? "Some dependencies" : "Dependencies"} are not installed. ${oneLine(reason)}`);
  const lines = plain(install.untrustedOutput ?? "").split("\n");
  for (const line of lines.filter(Boolean).slice(-FAILURE_LINES)) screen.say(err.dim(`  │ ${line}`));
}
