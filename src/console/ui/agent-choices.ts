import { AGENTS } from "../../protocol/agents.ts";
import type { AgentStatus } from "../../protocol/api/agents.ts";

/** Titles by name. The built-in agents are there before the deployment's list has loaded, so a draft can choose one. */
export function agentChoices(known: readonly AgentStatus[]): Record<string, string> {
  const builtIn = Object.entries(AGENTS).map(([agent, { title }]) => ({ agent, title }));
  return Object.fromEntries([...builtIn, ...known].map(({ agent, title }) => [agent, title]));
}
