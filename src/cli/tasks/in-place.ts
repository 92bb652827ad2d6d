import type { SandboxClient, Session } from "../../client/index.ts";
import { missingKey } from "../../protocol/key-trouble.ts";
import type { Cli } from "../cli.ts";
import { isCloned } from "../delivery/deliver.ts";
import { type ContinuationOptions, targetFor } from "../delivery/options.ts";
import { misuse } from "../input/misuse.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { type AgentOptions, approvalsOf, latestSession, stopOnCtrlC } from "../run/agent.ts";
import { askingForKeys } from "../run/keys.ts";
import type { SandboxSubject } from "../subject.ts";
import { watchToTheEnd } from "./conclude.ts";
import { detach } from "./detach.ts";
import { checkSettingsOf } from "./hand-over.ts";

/** Starts a task that works in the latest conversation of a sandbox that the user made. */
export async function continueInPlace(
  cli: Cli,
  subject: SandboxSubject,
  prompt: string,
  options: AgentOptions & ContinuationOptions,
): Promise<void> {
  const { name, sandbox, record } = subject;
  if (options.detach && options.push) throw misuse(`After --detach, push with: paddock push ${quoted(name)}`);
  const check = checkSettingsOf(options);
  const latest = await latestSession(sandbox);
  // This fails if there is no checkout, and so no diff to end with. It is better to hear that now.
  const status = await sandbox.gitStatus({ path: latest?.cwd });
  const target = await targetFor(record.id, await isCloned({ sandbox, status }), options);
  await askingForKeys(cli.paddock, () => requireKey(sandbox, latest, options));
  const session = await sessionFor(sandbox, latest, options);
  if (session.status === "waiting") {
    screen.warn(`This starts after an earlier turn, which waits for you: paddock answer|cancel ${quoted(name)}`);
  }

  const { plan, model, effort, timeout: timeoutMs } = options;
  const signal = stopOnCtrlC();
  const creation = { session: session.id, prompt, model, effort, timeoutMs, check };
  const begun = await sandbox.createTaskInPlace({ ...creation, mode: plan ? "plan" : "build" });
  if (options.detach && !signal.aborted) return detach(cli, begun);
  const place = { ...subject, path: status.path };
  await watchToTheEnd(cli, begun, { after: undefined, signal, answers: true, target, place }, options);
}

/** A turn would only fail for a missing key, when it is too late to ask for one. */
async function requireKey(sandbox: SandboxClient, latest: Session | undefined, { model }: AgentOptions): Promise<void> {
  // A model may name a provider of its own.
  if ((model ?? latest?.model)?.includes("/")) return;
  const { items } = await sandbox.listAgents();
  const status = items.find(({ agent, isDefault }) => (latest ? agent === latest.agent : isDefault));
  if (status && !status.hasCredential) throw missingKey(status);
}

/** A conversation keeps its approvals, with or without a terminal, unless `--yes` or `--ask` changes them. */
async function sessionFor(
  sandbox: SandboxClient,
  latest: Session | undefined,
  options: AgentOptions,
): Promise<Session> {
  const approvals = approvalsOf(options);
  if (latest) return options.yes || options.ask ? sandbox.updateSession({ session: latest.id, approvals }) : latest;
  return sandbox.createSession({ approvals, model: options.model });
}
