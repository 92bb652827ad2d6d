import * as z from "zod";
import { agentName, capabilities } from "../agents.ts";
import { page } from "../fields.ts";
import { wireFormat } from "../providers.ts";
import type { Routes } from "../route.ts";

export const agentStatus = z.object({
  agent: agentName,
  title: z.string(),
  provider: z.string().describe("The provider that it tries first."),
  formats: z.array(wireFormat).readonly().describe("It can use any provider that speaks one of these."),
  isDefault: z.boolean(),
  hasCredential: z.boolean(),
  rule: z.string().optional().describe("The egress rule that serves it, unless a model names another."),
  advice: z.string().optional().describe("What to set, if there is no credential."),
  capabilities,
});
export type AgentStatus = z.infer<typeof agentStatus>;

export const agentRoutes = {
  listOwnerAgents: {
    method: "GET",
    path: "/v1/agents",
    summary: "The agents, what each can do, and whether a new sandbox would have a credential for it",
    input: z.strictObject({}),
    output: page(agentStatus),
  },
} as const satisfies Routes;
