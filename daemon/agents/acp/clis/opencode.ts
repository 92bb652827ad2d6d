import { randomUUID } from "node:crypto";
import * as z from "zod";
import { PLACEHOLDER_KEY, type WireFormat } from "../../../../src/protocol/providers.ts";
import type { AcpCli, LaunchContext } from "../cli.ts";

/** Each is built into OpenCode. */
const CLIENTS: Readonly<Record<WireFormat, string>> = {
  "anthropic-messages": "@ai-sdk/anthropic",
  "openai-responses": "@ai-sdk/openai",
  "openai-chat": "@ai-sdk/openai-compatible",
  gemini: "@ai-sdk/google",
};

const SWITCHED_OFF = [
  "AUTOUPDATE",
  "CLAUDE_CODE",
  "DEFAULT_PLUGINS",
  "EXTERNAL_SKILLS",
  "LSP_DOWNLOAD",
  "MODELS_FETCH",
  "PROJECT_CONFIG",
];

const failedCommand = z.object({ metadata: z.object({ exit: z.number().positive() }) });

export const opencode: AcpCli = {
  asksBeforeInput: true,
  launch: (context) => ({
    argv: ["/usr/local/bin/opencode", "acp", `--port=${context.port}`],
    env: {
      ...Object.fromEntries(SWITCHED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
      ...Object.fromEntries(
        ["CONFIG", "DATA", "STATE", "CACHE"].map((kind) => [
          `XDG_${kind}_HOME`,
          `${context.home}/${kind.toLowerCase()}`,
        ]),
      ),
      OPENCODE_PURE: "1",
      OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(context)),
      OPENCODE_DB: `${context.home}/history/opencode.db`,
      // It talks to itself over HTTP, and that server can answer its requests for permission.
      OPENCODE_SERVER_PASSWORD: randomUUID(),
    },
    files: {
      "config/opencode/AGENTS.md": context.instructions,
      // With these it takes its plugin library to be installed, and does not download it.
      "config/opencode/node_modules/.keep": "",
      "config/opencode/package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
    },
    history: {
      folder: "history",
      // A session would go on in the folder where it began. `event` repeats every change, and nothing resumes from it.
      onRestore: `UPDATE session SET directory = '${context.header.cwd.replaceAll("'", "''")}'; DELETE FROM event; VACUUM`,
    },
  }),
  describe({ firstTitle, rawOutput }, { mcpServers = {} }) {
    const server = Object.keys(mcpServers).find((name) => firstTitle.startsWith(`${name}_`));
    const tool = server ? `mcp__${server}__${firstTitle.slice(server.length + 1)}` : firstTitle;
    return { tool, failed: failedCommand.safeParse(rawOutput).success };
  },
};

function configFor({ header, provider: known, format, model, baseUrl }: LaunchContext): object {
  // Under a provider's own name, OpenCode knows each model's context size and how to use its cache.
  const provider = known ?? "paddock";
  return {
    model: `${provider}/${model}`,
    enabled_providers: [provider],
    provider: {
      [provider]: {
        npm: provider === "openrouter" ? "@openrouter/ai-sdk-provider" : CLIENTS[format],
        options: { baseURL: baseUrl, apiKey: PLACEHOLDER_KEY },
        // Without a variant called "default" it takes the first, which is the lowest effort.
        models: { [model]: { modalities: { input: ["text", "image"], output: ["text"] }, variants: { default: {} } } },
        // Else a session would resume with the model that it last had.
        whitelist: [model],
      },
    },
    permission:
      header.approvals === "ask"
        ? // A subagent's requests never reach the client, so the turn would wait for ever.
          {
            "*": "ask",
            ...allowing("read", "glob", "grep", "todowrite", "skill", "external_directory", "invalid"),
            task: "deny",
            question: "deny",
          }
        : { "*": "allow", question: "deny" },
    agent: { title: { disable: true } },
    share: "disabled",
    // Paddock has its own saves. Language servers and formatters would run the checkout's programs unasked.
    snapshot: false,
    lsp: false,
    formatter: false,
  };
}

function allowing(...tools: string[]): Record<string, string> {
  return Object.fromEntries(tools.map((tool) => [tool, "allow"]));
}
