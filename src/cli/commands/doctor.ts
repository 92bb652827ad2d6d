import type { Command } from "commander";
import type { PaddockClient, SandboxClient } from "../../client/index.ts";
import { messageOf } from "../../protocol/errors.ts";
import { randomId } from "../../protocol/ids.ts";
import type { Cli } from "../cli.ts";
import { checksFor, type Finding } from "../doctor-checks.ts";
import { asProbe } from "../input/values.ts";
import { interruption } from "../interrupts.ts";
import { oneLine } from "../output/plain.ts";
import { print } from "../output/print.ts";
import { screen } from "../output/screen.ts";
import { out } from "../output/style.ts";

/** In case this program is killed before it deletes its sandbox. */
const LIFETIME_MS = 3_600_000;

export function addDoctor(program: Command, cli: Cli): void {
  program
    .command("doctor")
    .summary("check that the server keeps its promises")
    .description("Check GitHub, and in a new sandbox the privilege drop, egress, CA trust, saves, starts and location.")
    .option("--probe <host:port>", "a listener of yours, not on 80 or 443, that a sandbox must not reach", asProbe)
    .action(({ probe }: { probe?: string }) => examine(cli, probe));
}

async function examine(cli: Cli, probe: string | undefined): Promise<void> {
  const { paddock, service } = cli;
  const signal = interruption(() => screen.say("Stopping."));
  const checks: { name: string; ok: boolean | null; detail: string }[] = [];

  async function check(name: string, run: () => Promise<Finding>): Promise<boolean | null> {
    signal.throwIfAborted();
    const { ok, detail } = await (process.stderr.isTTY ? screen.during(`Checking ${name}`, run) : run()).then(
      (seen) =>
        typeof seen === "string" ? { ok: true, detail: seen } : { ok: null, detail: `not proved: ${seen.unproved}` },
      (error: unknown) => ({ ok: false, detail: messageOf(error) }),
    );
    checks.push({ name, ok, detail });
    const mark = ok === null ? out.yellow("?") : ok ? out.green("✔") : out.red("✘");
    if (!cli.json) await print(`${mark} ${name.padEnd(11)}${oneLine(detail)}\n`);
    return ok;
  }

  const name = `doctor-${randomId(8)}`;
  const sandbox = paddock.sandbox(name);
  const start = async (): Promise<string> => {
    await paddock.createSandbox({ name, lifetimeMs: LIFETIME_MS });
    return "a new sandbox starts";
  };
  const reach = async (): Promise<string> => `${service.url} takes the token, as ${(await paddock.whoAmI()).owner}`;
  const isReached = await check("service", reach);
  if (isReached && (await usesGitHub(paddock))) await check("github", () => gitHubAccess(paddock));
  if (isReached && (await check("container", start))) {
    try {
      for (const each of checksFor(probe)) await check(each.name, () => each.run(sandbox));
      await noteMissingKeys(sandbox);
    } finally {
      await sandbox.delete();
    }
  }
  const ok = checks.every((each) => each.ok !== false);
  if (!ok) process.exitCode ||= 1;
  await cli.result({ ok, checks });
}

async function usesGitHub(paddock: PaddockClient): Promise<boolean> {
  return (await paddock.getGitHub()).connected || (await paddock.listAutomations()).items.some(({ on }) => on.github);
}

async function gitHubAccess(paddock: PaddockClient): Promise<string> {
  const { items } = await paddock.checkGitHub();
  const faults = items.filter(({ ok }) => !ok);
  if (faults.length > 0) throw new Error(faults.map(({ detail }) => detail).join(" "));
  return items.map(({ detail }) => detail).join("; ");
}

async function noteMissingKeys(sandbox: SandboxClient): Promise<void> {
  const { items } = await sandbox.listAgents();
  if (!items.some(({ hasCredential }) => hasCredential))
    screen.warn("No agent has a key yet: paddock providers key anthropic");
}
