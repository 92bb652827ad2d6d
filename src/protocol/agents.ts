import * as z from "zod";
import type { ModelNeeds } from "./providers.ts";

export const agentName = z.enum(["claude", "codex"]);
export type AgentName = z.infer<typeof agentName>;

export const effort = z.enum(["minimal", "low", "medium", "high", "xhigh", "max"]);

export const capabilities = z.object({
  efforts: z.array(effort).readonly(),
  cost: z.boolean().describe("Its usage has `costUsd`."),
});

interface Agent extends ModelNeeds {
  readonly title: string;
  /** Only what differs between agents. */
  readonly capabilities: z.infer<typeof capabilities>;
}

export const AGENTS: Readonly<Record<AgentName, Agent>> = {
  claude: {
    title: "Claude Code",
    provider: "anthropic",
    formats: ["anthropic-messages"],
    picksOwnModel: true,
    capabilities: { efforts: ["low", "medium", "high", "xhigh", "max"], cost: true },
  },
  codex: {
    title: "Codex",
    provider: "openai",
    formats: ["openai-responses"],
    picksOwnModel: true,
    capabilities: { efforts: effort.options, cost: false },
  },
};

/** The first agent whose provider has a key. If none has, the first agent, whose error then says which key to set. */
export function defaultAgent(hasKey: (agent: AgentName) => boolean | undefined): AgentName {
  return agentName.options.find(hasKey) ?? "claude";
}
