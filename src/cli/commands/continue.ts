import type { Command } from "commander";
import type { SandboxClient } from "../../client/index.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import type { Cli } from "../cli.ts";
import { isCloned } from "../delivery/deliver.ts";
import { checkDelivery, type DeliveryOptions, existingFolder, withDeliveryOptions } from "../delivery/options.ts";
import { withTaskArgument } from "../input/task-argument.ts";
import { sourceFolderOf } from "../local-state.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { type AgentOptions, approvalsOf, chooseAgent, latestSession, withAgentOptions } from "../run/agent.ts";
import { finish } from "../run/finish.ts";
import { cancellation, perform, promptOf } from "../run/task.ts";

interface ContinueOptions extends AgentOptions, DeliveryOptions {
  readonly folder?: string;
}

export function addContinue(program: Command, cli: Cli): void {
  const command = program
    .command("continue")
    .summary("give a sandbox's agent another prompt")
    .description("Go on with a sandbox's latest conversation, and show all of its changes so far.")
    .argument("<sandbox>");
  withDeliveryOptions(withAgentOptions(withTaskArgument(command, "what to do next")))
    .option("--folder <path>", "the folder to apply to or push from, instead of the one that it was made from")
    .action((name: string, task: string, options: ContinueOptions) => continueTask(cli, name, task, options));
}

async function continueTask(cli: Cli, name: string, task: string, options: ContinueOptions): Promise<void> {
  const prompt = await promptOf(task, options);
  const sandbox = cli.paddock.sandbox(name);
  const [{ id }, latest] = await Promise.all([sandbox.get(), latestSession(sandbox)]);
  // This fails if there is no checkout, and so no diff to end with. It is better to hear that now.
  const cloned = await isCloned({ sandbox, status: await sandbox.gitStatus({ path: latest?.cwd }) });
  const needsFolder = options.apply || (options.push && !cloned);
  const folder = needsFolder ? existingFolder(options.folder ?? (await sourceFolderOf(id)) ?? ".") : undefined;
  const target = { folder, pushFrom: cloned ? undefined : folder };
  await checkDelivery(target, options);

  const session = await sessionFor(sandbox, latest, options);
  if (session.status === "waiting") {
    screen.warn(`This starts after an earlier turn, which waits for you: paddock answer|cancel ${quoted(name)}`);
  }
  const commits = options.push && cloned;
  const outcome = await perform(cli, [{ id, name, sandbox, session }], {
    ...options,
    prompt,
    commits,
    signal: cancellation(),
  });
  await finish(cli, outcome, target, options);
}

/** A conversation keeps its approvals, with or without a terminal, unless `--yes` or `--ask` changes them. */
async function sessionFor(
  sandbox: SandboxClient,
  latest: Session | undefined,
  options: AgentOptions,
): Promise<Session> {
  const approvals = approvalsOf(options);
  if (!latest) return sandbox.createSession({ agent: await chooseAgent(sandbox, undefined), approvals });
  return options.yes || options.ask ? sandbox.updateSession({ session: latest.id, approvals }) : latest;
}
