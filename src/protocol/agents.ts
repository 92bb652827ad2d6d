import * as z from "zod";
import type { ModelNeeds } from "./providers.ts";

export const agentName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,31}$/, "is not an agent's name")
  .describe("`claude`, `codex`, `opencode`, `qwen`, `gemini`, or an agent that the deployment has added.");
export type AgentName = z.infer<typeof agentName>;

export const effort = z.enum(["minimal", "low", "medium", "high", "xhigh", "max"]);

export const capabilities = z.object({
  efforts: z.array(effort).readonly(),
  cost: z.boolean().describe("Its usage has `costUsd`."),
  approvals: z.boolean().describe('It asks before a call that could change something, so `approvals` may be "ask".'),
  images: z.boolean().describe("A prompt may have images."),
  mcpServers: z.boolean().describe("It takes `mcpServers`, and so has the sandbox's browser."),
  steering: z.boolean().describe('A prompt may join a running turn, with `whenBusy: "steer"`.'),
  questions: z.boolean().describe("Its questions wait as requests. Otherwise it ends its turn to ask."),
  backgroundJobs: z.boolean().describe("Its background jobs can be listed and stopped."),
  compaction: z.boolean().describe("Its stored conversation shrinks when it compacts, so a session can be any length."),
  checkoutSettings: z.boolean().describe("It loads the settings, hooks and MCP servers of a checkout that is trusted."),
});
export type Capabilities = z.infer<typeof capabilities>;

export interface AgentRow extends ModelNeeds {
  readonly title: string;
  /** Only what differs between agents. */
  readonly capabilities: Capabilities;
}

const EVERYTHING = {
  approvals: true,
  images: true,
  mcpServers: true,
  steering: true,
  questions: true,
  backgroundJobs: true,
  compaction: true,
  checkoutSettings: true,
};

/** The most that an agent can do over the Agent Client Protocol. */
export const ACP_CAPABILITIES: Capabilities = {
  ...EVERYTHING,
  efforts: [],
  cost: false,
  steering: false,
  questions: false,
  backgroundJobs: false,
  compaction: false,
  checkoutSettings: false,
};

/** The built-in agents, in the order in which a default is chosen. `agent-table.ts` adds a deployment's own. */
export const AGENTS = {
  claude: {
    title: "Claude Code",
    provider: "anthropic",
    formats: ["anthropic-messages"],
    picksOwnModel: true,
    takesClaudeSubscription: true,
    capabilities: { ...EVERYTHING, efforts: ["low", "medium", "high", "xhigh", "max"], cost: true },
  },
  codex: {
    title: "Codex",
    provider: "openai",
    formats: ["openai-responses"],
    picksOwnModel: true,
    capabilities: { ...EVERYTHING, efforts: effort.options, cost: false },
  },
  opencode: {
    title: "OpenCode",
    provider: "openrouter",
    formats: ["anthropic-messages", "openai-responses", "openai-chat", "gemini"],
    capabilities: ACP_CAPABILITIES,
  },
  qwen: {
    title: "Qwen Code",
    provider: "openrouter",
    formats: ["openai-chat", "anthropic-messages", "gemini"],
    capabilities: ACP_CAPABILITIES,
  },
  gemini: {
    title: "Gemini CLI",
    provider: "google",
    formats: ["gemini"],
    // It starts MCP servers only in a folder that it trusts, and there it obeys the checkout's settings too.
    capabilities: { ...ACP_CAPABILITIES, mcpServers: false },
  },
} as const satisfies Record<AgentName, AgentRow>;

export function isBuiltInAgent(agent: AgentName): agent is keyof typeof AGENTS {
  return Object.hasOwn(AGENTS, agent);
}

/** An agent that a deployment has added goes by its name. */
export function agentTitle(agent: AgentName): string {
  return isBuiltInAgent(agent) ? AGENTS[agent].title : agent;
}
