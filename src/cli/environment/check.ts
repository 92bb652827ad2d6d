import { PaddockError, type SandboxClient } from "../../client/index.ts";
import { limits } from "../../protocol/limits/index.ts";
import { plain } from "../../protocol/plain-text.ts";
import type { Cli } from "../cli.ts";
import { type SettingOptions, settingsOf } from "../input/settings.ts";
import { interruption } from "../interrupts.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { resumed, statusOf } from "../process-output.ts";
import { awaitInstall } from "../run/install.ts";
import { createFrom, type Source, type SourceOptions, sourceOf, uploadSource } from "../run/source.ts";
import { describeLog, describeSteps } from "./describe.ts";

export interface CheckOptions extends SettingOptions, SourceOptions {
  readonly check?: string;
  readonly keep?: boolean;
}

/** Builds a source's base as a task would, and runs its check, with no agent. */
export async function checkEnvironment(cli: Cli, text: string, options: CheckOptions): Promise<void> {
  const source = await sourceOf(text, options);
  const signal = interruption(() => screen.say("Stopping."));
  const { id, name } = await createFrom(cli.paddock, source, await settingsOf(options));
  const sandbox = cli.paddock.sandbox(id);
  try {
    await build(sandbox, source, signal).finally(() => showLogs(sandbox));
    const environment = await sandbox.getEnvironment();
    const command = options.check ?? environment.resolved.check;
    const exitCode = command === undefined ? undefined : await runCheck(sandbox, command, signal);
    process.exitCode = exitCode ? 1 : 0;
    await cli.result(
      { environment, check: command && { command, passed: exitCode === 0, exitCode } },
      verdictOf(exitCode),
    );
  } finally {
    if (options.keep) screen.say(`The sandbox is kept: paddock shell|rm ${quoted(name)}`);
    else await sandbox.delete();
  }
}

async function build(sandbox: SandboxClient, source: Source, signal: AbortSignal): Promise<void> {
  await uploadSource(sandbox, source, signal);
  await awaitInstall(sandbox, signal);
  await sandbox.prepareEnvironment({}, { signal });
  const { checkouts } = await sandbox.get();
  if (checkouts.some(({ install }) => install?.status === "failed"))
    throw new PaddockError("setup_failed", "The dependencies could not be installed.");
}

async function showLogs(sandbox: SandboxClient): Promise<void> {
  const [environment, { checkouts }] = await Promise.all([sandbox.getEnvironment(), sandbox.get()]);
  if (environment.steps.length > 0) screen.say(describeSteps(environment));
  if (environment.leftOut) screen.warn(plain(environment.leftOut));
  if (checkouts[0]?.lfsFailure) screen.say(describeLog("Git LFS", checkouts[0].lfsFailure));
  const id = checkouts[0]?.install?.process;
  if (id === undefined) return;
  const { items } = await sandbox.readProcessLogs({ id, tailBytes: limits.environmentLogBytes });
  screen.say(describeLog("install", items.map(({ data }) => data).join("")));
}

async function runCheck(sandbox: SandboxClient, command: string, signal: AbortSignal): Promise<number> {
  screen.say(`$ ${oneLine(command)}`);
  const program = { command, env: { CI: "true" }, timeoutMs: limits.defaultCheckMs, encoding: "base64" } as const;
  const decoder = new TextDecoder();
  for await (const event of resumed(sandbox, await sandbox.execStream(program, { signal }))) {
    if (event.type === "output")
      screen.write(plain(decoder.decode(Buffer.from(event.data, "base64"), { stream: true })));
    if (event.type === "ended") return statusOf(event);
  }
  throw new PaddockError("interrupted", "The check's output broke off, so its result is not known.");
}

function verdictOf(exitCode: number | undefined): string {
  screen.endLine();
  if (exitCode === undefined)
    return "The environment is ready. It has no check: give one in paddock.json, or with --check.";
  return `The environment is ready, and the check ${exitCode === 0 ? "passed" : `failed with exit code ${exitCode}`}.`;
}
