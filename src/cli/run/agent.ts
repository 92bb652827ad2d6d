import { type Command, Option } from "commander";
import { itemsOf, PaddockError, type SandboxClient } from "../../client/index.ts";
import { type AgentName, effort } from "../../protocol/agents.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import { collect } from "../collect.ts";
import { asDuration } from "../input/values.ts";

export interface AgentOptions {
  readonly plan?: boolean;
  readonly yes?: boolean;
  readonly ask?: boolean;
  readonly model?: string;
  readonly effort?: (typeof effort.options)[number];
  readonly timeout?: number;
  readonly check?: string;
}

export function withAgentOptions(command: Command): Command {
  return command
    .option("--plan", "only plan: the agent can read the code, and cannot change it")
    .option("-y, --yes", "the agent acts without asking, as in a run whose stdin is not a terminal")
    .addOption(new Option("--ask", "the agent asks before it acts, as in a run at a terminal").conflicts("yes"))
    .option("--model <model>", "instead of the agent's default")
    .addOption(new Option("--effort <level>", "how hard the model thinks").choices(effort.options))
    .option("--timeout <time>", "stop the agent after this long, such as 20m", asDuration)
    .addOption(
      new Option("--check <command>", "run this afterwards; the task fails unless it passes").conflicts("plan"),
    );
}

export function approvalsOf({ yes, ask }: AgentOptions): "ask" | "never" {
  return ask || (!yes && process.stdin.isTTY) ? "ask" : "never";
}

export async function latestSession(sandbox: SandboxClient): Promise<Session | undefined> {
  return (await collect(itemsOf(sandbox.listSessions))).at(-1);
}

/** The sessions that have a turn under way. */
export async function busySessions(sandbox: SandboxClient): Promise<Session[]> {
  return (await collect(itemsOf(sandbox.listSessions))).filter(({ status }) => status !== "idle");
}

/** The agent that was asked for, or else the first whose provider has a key. */
export async function chooseAgent(sandbox: SandboxClient, wanted: AgentName | undefined): Promise<AgentName> {
  const candidates = (await sandbox.listAgents()).items.filter(({ agent }) => agent === (wanted ?? agent));
  const ready = candidates.find(({ hasCredential }) => hasCredential);
  if (ready) return ready.agent;
  const ways = candidates.map(({ title, rule, advice }) =>
    rule ? `  For ${title}: paddock rules set ${rule} --secret-stdin` : `  For ${title}: ${advice}`,
  );
  throw new PaddockError("missing_credential", ["The agent needs its provider's API key.", ...ways].join("\n"));
}
