import type { AgentTable } from "../protocol/agent-table.ts";
import type { AgentName } from "../protocol/agents.ts";
import type { AgentStatus } from "../protocol/api/agents.ts";
import { routeFor } from "./model-route.ts";
import type { Rule } from "./rule.ts";

/** The first agent whose own provider would serve it, or else the first that any provider would. */
export function defaultAgent(agents: AgentTable, model: string | undefined, rules: readonly Rule[]): AgentName {
  const served = [...agents].flatMap(([name, row]) => {
    const { endpoint } = routeFor(row, model, rules);
    return endpoint ? [{ name, isAtHome: endpoint.provider === row.provider }] : [];
  });
  // With no key at all, Claude Code's error says which to set.
  return (served.find(({ isAtHome }) => isAtHome) ?? served[0])?.name ?? "claude";
}

export function agentStatuses(agents: AgentTable, rules: readonly Rule[]): AgentStatus[] {
  const usual = defaultAgent(agents, undefined, rules);
  return [...agents].map(([agent, row]) => {
    const { title, provider, formats, capabilities } = row;
    const { hasCredential, rule, advice } = routeFor(row, undefined, rules);
    const access = { hasCredential, rule, advice: hasCredential ? undefined : advice };
    return { agent, title, provider, formats, isDefault: agent === usual, ...access, capabilities };
  });
}
