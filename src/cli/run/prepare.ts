import type { PaddockClient, SandboxClient } from "../../client/index.ts";
import type { AgentName } from "../../protocol/agents.ts";
import { randomId } from "../../protocol/ids.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import { type SettingOptions, settingsOf } from "../input/settings.ts";
import { rememberSourceFolder } from "../local-state.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { type AgentOptions, approvalsOf, chooseAgent } from "./agent.ts";
import { forkAll } from "./forks.ts";
import { awaitInstall } from "./install.ts";
import { createFrom, deleteOnFailure, type Source, uploadSource } from "./source.ts";

/** A sandbox, and the session in it that is given the task. */
export interface SandboxSession {
  readonly id: string;
  readonly name: string;
  readonly sandbox: SandboxClient;
  readonly session: Session;
}

export interface PrepareOptions extends AgentOptions, SettingOptions {
  readonly tries?: number;
  readonly agent?: AgentName;
  readonly name?: string;
}

/** Readies one sandbox, and forks it for each further try. If any of that fails, none is left. */
export async function prepareSandboxes(
  paddock: PaddockClient,
  source: Source,
  options: PrepareOptions,
  signal: AbortSignal,
): Promise<SandboxSession[]> {
  const { tries = 1, name = nameFor(source), model, effort } = options;
  const settings = await settingsOf(options);
  const names = Array.from({ length: tries }, (_, index) => (tries === 1 ? name : `${name}-${index + 1}`));
  const first = await createFrom(paddock, source, { ...settings, name: names[0] });
  const sandbox = paddock.sandbox(first.id);

  return deleteOnFailure(sandbox, async () => {
    const agent = await chooseAgent(sandbox, options.agent);
    await uploadSource(sandbox, source, signal);
    await awaitInstall(sandbox, signal);
    // The forks inherit it.
    const session = await sandbox.createSession({ agent, approvals: approvalsOf(options), model, effort }, { signal });
    const creations = names.slice(1).map((each) => ({ name: each, lifetimeMs: settings.lifetimeMs }));
    const forks = tries > 1 ? await forkAll(paddock, sandbox, creations) : [];
    for (const { id } of forks) if (source.folder !== undefined) await rememberSourceFolder(id, source.folder);
    screen.say(err.dim(`In ${tries > 1 ? "sandboxes" : "sandbox"} ${names.join(", ")}`));
    return [first, ...forks].map((each) => ({
      id: each.id,
      name: each.name,
      sandbox: paddock.sandbox(each.id),
      session,
    }));
  });
}

/** A name that is easy to type. It comes from the source and never from the prompt, which is private. */
function nameFor({ title }: Source): string {
  return `${
    title
      .match(/[a-z\d]+/gi)
      ?.join("-")
      .slice(0, 30) ?? "run"
  }-${randomId(4)}`;
}
