import { randomUUID } from "node:crypto";
import type { Adapter } from "../adapter.ts";
import { ClaudeAgent } from "./agent.ts";
import { claudeConversation } from "./conversation.ts";
import { agentsFileImports, PROJECT_FOLDER } from "./options.ts";

/** Claude Code, through its SDK. */
export const claude: Adapter = {
  fixedAtStart: ["schema"],
  conversationFormat: claudeConversation,
  async start(setup) {
    const { query } = await import("@anthropic-ai/claude-agent-sdk");
    const { cwd, trustCheckout = true } = setup.header;
    await setup.write("CLAUDE.md", trustCheckout ? agentsFileImports(cwd) : "");
    const id = setup.resume?.id ?? randomUUID();
    const agent = new ClaudeAgent(query, setup, { id, file: `projects/${PROJECT_FOLDER}/${id}.jsonl` });
    await agent.ready();
    return agent;
  },
};
