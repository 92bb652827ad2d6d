import { type Command, Option } from "commander";
import { itemsOf, type SandboxClient } from "../../client/index.ts";
import { effort } from "../../protocol/agents.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import { collect } from "../collect.ts";
import { asDuration, asWholeNumber } from "../input/values.ts";
import { interruption } from "../interrupts.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";

export interface AgentOptions {
  readonly plan?: boolean;
  readonly yes?: boolean;
  readonly ask?: boolean;
  readonly model?: string;
  readonly effort?: (typeof effort.options)[number];
  readonly timeout?: number;
  readonly check?: string;
  readonly fixes?: number;
  readonly detach?: boolean;
}

export function withAgentOptions(command: Command): Command {
  return command
    .option("--plan", "only plan, and change nothing")
    .option("-y, --yes", "the agent acts without asking, as in a run whose stdin is not a terminal")
    .addOption(new Option("--ask", "the agent asks before it acts, as in a run at a terminal").conflicts("yes"))
    .option("--model <model>", "instead of the agent's default; <provider>/<model> picks the provider too")
    .addOption(new Option("--effort <level>", "how hard the model thinks").choices(effort.options))
    .option("--timeout <time>", "stop the agent after this long, such as 20m", asDuration)
    .addOption(
      new Option("--check <command>", "run this afterwards; the task fails unless it passes").conflicts("plan"),
    )
    .option(
      "--fixes <count>",
      `how often a failed check goes back to the agent; by default ${limits.defaultFixes}`,
      asWholeNumber,
    )
    .addOption(new Option("-d, --detach", "hand the task over, print its id and leave").conflicts(["apply", "rm"]));
}

export function approvalsOf({ yes, ask, detach }: AgentOptions): "ask" | "never" {
  return ask || (!yes && !detach && process.stdin.isTTY) ? "ask" : "never";
}

export function stopOnCtrlC(): AbortSignal {
  return interruption(() => screen.say(err.yellow("Stopping. Ctrl-C again leaves at once, and the agent may go on.")));
}

export async function latestSession(sandbox: SandboxClient): Promise<Session | undefined> {
  return (await collect(itemsOf(sandbox.listSessions))).at(-1);
}

/** The sessions that have a turn under way. */
export async function busySessions(sandbox: SandboxClient): Promise<Session[]> {
  return (await collect(itemsOf(sandbox.listSessions))).filter(({ status }) => status !== "idle");
}
