import { globSync } from "node:fs";
import type { Adapter, Setup } from "../adapter.ts";
import { foldersDownTo } from "../folders.ts";
import { instructionsFor } from "../instructions.ts";
import { CodexAgent } from "./agent.ts";
import { codexConversation } from "./conversation.ts";

/** The program itself. The `codex` on the path is a Node script that starts it. */
const BINARY = "/opt/paddock/node_modules/@openai/codex-linux-*/vendor/*/bin/codex";

/** Codex, through `codex app-server`. */
export const codex: Adapter = {
  fixedAtStart: [],
  conversationFormat: codexConversation,
  async start(setup) {
    // A thread's own instructions are fixed when it begins. This file is read again at each resume.
    const instructions = await instructionsFor(setup);
    if (instructions) await setup.write("AGENTS.md", instructions);
    if (setup.header.trustCheckout === false) await setup.write("config.toml", distrustOf(setup.header.cwd));
    const [binary = "codex"] = globSync(BINARY);
    const overrides = Object.entries(configFor(setup)).flatMap(([key, value]) => [
      "-c",
      `${key}=${JSON.stringify(value)}`,
    ]);
    // A rule need not name a variable, and the CLI will not call its provider without one.
    const env = { OPENAI_API_KEY: "placeholder", ...setup.env, CODEX_HOME: setup.home };
    const agent = new CodexAgent(setup.spawn([binary, "app-server", ...overrides], env));
    await agent.open(setup);
    return agent;
  },
};

/** Codex reads no `.codex` folder of a project that is marked so, and would else mark it trusted by itself. */
function distrustOf(cwd: string): string {
  return foldersDownTo(cwd)
    .map((folder) => `[projects.${JSON.stringify(folder)}]\ntrust_level = "untrusted"\n`)
    .join("");
}

/** Given as arguments, which win over any file in the checkout. */
function configFor({ env, header }: Setup): Record<string, unknown> {
  const { endpoint } = header;
  const elsewhere = endpoint?.provider === "openai" ? undefined : endpoint?.baseUrl;
  return {
    model_provider: "paddock",
    "model_providers.paddock.name": "Paddock",
    "model_providers.paddock.base_url": elsewhere ?? env.OPENAI_BASE_URL ?? "https://api.openai.com/v1",
    "model_providers.paddock.env_key": "OPENAI_API_KEY",
    "model_providers.paddock.wire_api": "responses",
    // Codex reports only retries of the second kind, and the two would multiply. `retry.ts` has those that it leaves out.
    "model_providers.paddock.request_max_retries": 0,
    "model_providers.paddock.stream_max_retries": 5,
    // The provider guard reads each request, and refuses a compressed one.
    "features.enable_request_compression": false,
    // Codex would cut the checkout's AGENTS.md files short without a word, so `instructions.ts` reads them.
    project_doc_max_bytes: 0,
    // The thread sets its own. This one only hides a checkout's, which may be one that Codex refuses to load.
    approval_policy: "on-request",
    "features.unbounded_connection_retries": false,
    "features.default_mode_request_user_input": header.approvals === "ask",
    // A goal would start turns that no one asked for.
    "features.goals": false,
    "features.plugins": false,
    "features.apps": false,
    "analytics.enabled": false,
    web_search: endpoint?.fetches ? "live" : "disabled",
    // So that its commands see the same variables as any other in the sandbox.
    allow_login_shell: false,
    "shell_environment_policy.ignore_default_excludes": true,
  };
}
