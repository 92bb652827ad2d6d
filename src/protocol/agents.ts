import * as z from "zod";

export const agentName = z.enum(["claude", "codex"]);
export type AgentName = z.infer<typeof agentName>;

export const effort = z.enum(["minimal", "low", "medium", "high", "xhigh", "max"]);

export const capabilities = z.object({
  efforts: z.array(effort).readonly(),
  cost: z.boolean().describe("Its usage has `costUsd`."),
});

interface Agent {
  readonly title: string;
  /** Whose API it calls, and so which egress rule must hold a credential. */
  readonly provider: "anthropic" | "openai";
  /** Only what differs between agents. */
  readonly capabilities: z.infer<typeof capabilities>;
}

export const AGENTS: Readonly<Record<AgentName, Agent>> = {
  claude: {
    title: "Claude Code",
    provider: "anthropic",
    capabilities: { efforts: ["low", "medium", "high", "xhigh", "max"], cost: true },
  },
  codex: { title: "Codex", provider: "openai", capabilities: { efforts: effort.options, cost: false } },
};

/** The first agent whose provider has a key. If none has, the first agent, whose error then says which key to set. */
export function defaultAgent(hasKey: (agent: AgentName) => boolean | undefined): AgentName {
  return agentName.options.find(hasKey) ?? "claude";
}
