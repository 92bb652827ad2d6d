import { type AGENTS, isBuiltInAgent } from "../../src/protocol/agents.ts";
import type { RunHeader } from "../../src/protocol/run-header.ts";
import { acpAdapter } from "./acp/adapter.ts";
import { addedCli } from "./acp/clis/added.ts";
import { gemini } from "./acp/clis/gemini.ts";
import { opencode } from "./acp/clis/opencode.ts";
import { qwen } from "./acp/clis/qwen.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";

const BUILT_IN: Readonly<Record<keyof typeof AGENTS, Adapter>> = {
  claude,
  codex,
  opencode: acpAdapter(opencode),
  qwen: acpAdapter(qwen),
  gemini: acpAdapter(gemini),
};

export function adapterFor({ agent, added }: RunHeader): Adapter {
  if (added) return acpAdapter(addedCli(added));
  if (isBuiltInAgent(agent)) return BUILT_IN[agent];
  throw new Error(`This image has no agent "${agent}".`);
}
