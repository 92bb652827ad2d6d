import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { PLACEHOLDER_KEY } from "../../../../src/protocol/providers.ts";
import type { AcpCli, LaunchContext } from "../cli.ts";
import { onNode } from "./on-node.ts";

const EXCLUDED_TOOLS = [
  // The kernel enforces the turn's mode, and the caller chooses the session's folder.
  ...["enter_plan_mode", "exit_plan_mode", "enter_worktree", "exit_worktree"],
  // These would start turns that no one asked for.
  ...["get_goal", "update_goal", "monitor"],
  // Its subagents work in the background, and the turn would end without their results.
  ...["agent", "list_agents", "send_message"],
  "ask_user_question",
  // Without these, it offers the tools of MCP servers directly.
  ...["tool_search", "tool_call"],
];

const POLL_MS = 200;

const resources = z.object({ mcp: z.object({ discoveryState: z.string().optional() }) });
const shellResult = z.object({ type: z.literal("shell_result"), output: z.string() });

/**
 * Qwen Code starts MCP servers only if it trusts the folder that its process starts in, and reads a checkout's settings
 * and `.env` only if it trusts the session's. So it starts in its home. Safe mode keeps out the rest of the checkout.
 */
export const qwen: AcpCli = {
  instructionFile: "QWEN.md",
  launch(context) {
    const { header, home, resume, model, instructions } = context;
    const { authType, env } = accessFor(context);
    const chats = `.qwen/projects/${header.cwd.replaceAll(/[^a-zA-Z0-9]/g, "-")}/chats`;
    return {
      argv: [
        ...["/usr/bin/env", `--chdir=${home}`],
        ...onNode("qwen", "@qwen-code/qwen-code/cli.js"),
        ...["--acp", "--safe-mode", `--auth-type=${authType}`, `--model=${model}`],
        `--approval-mode=${header.approvals === "ask" ? "default" : "yolo"}`,
        `--exclude-tools=${EXCLUDED_TOOLS.join(",")}`,
      ],
      env: {
        ...env,
        QWEN_HOME: `${home}/.qwen`,
        QWEN_CODE_NO_RELAUNCH: "true",
        QWEN_CODE_DISABLE_CRON: "1",
        QWEN_DISABLE_AUTO_TITLE: "1",
        // In safe mode this is the only file that reaches its system prompt.
        QWEN_SYSTEM_IDENTITY_MD: `${home}/identity.md`,
      },
      files: {
        "identity.md": `You are Qwen Code, an agent for software engineering tasks.\n\n${instructions}`,
        ".qwen/trustedFolders.json": { "/": "DO_NOT_TRUST", [home]: "TRUST_FOLDER" },
        ".qwen/settings.json": {
          security: { folderTrust: { enabled: true } },
          privacy: { usageStatisticsEnabled: false },
          general: { enableAutoUpdate: false, preventSystemSleep: false, gitCoAuthor: { commit: false, pr: false } },
          // On a terminal, a quick command is now and then reported as killed by SIGHUP.
          tools: { shell: { enableInteractiveShell: false } },
          model: { generationConfig: { modalities: { image: true } } },
          // Each of these is a model call of its own.
          ui: { enableFollowupSuggestions: false },
          experimental: { emitToolUseSummaries: false },
          agents: { crossSessionMessaging: false },
        },
        // It resumes a session that began in another folder only if this file says that it has moved.
        ...(resume && { [`${chats}/${resume}.runtime.json`]: movedTo(header.cwd, resume) }),
      },
      history: { folder: chats },
    };
  },
  // It gives a server up by itself after half a minute.
  async awaitServers(agent, sessionId) {
    for (; ; await delay(POLL_MS)) {
      const { mcp } = resources.parse(await agent.request("qwen/status/session/resources", { sessionId }));
      if (mcp.discoveryState !== "in_progress") return;
    }
  },
  describe: ({ _meta, rawOutput }) => ({
    ...(typeof _meta?.toolName === "string" && { tool: _meta.toolName }),
    // The content of a failed command has its output inside a report for the model.
    output: shellResult.safeParse(rawOutput).data?.output,
  }),
};

function accessFor({ format, baseUrl, origin }: LaunchContext): { authType: string; env: Record<string, string> } {
  if (format === "gemini")
    return { authType: "gemini", env: { GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: PLACEHOLDER_KEY } };
  if (format === "anthropic-messages")
    return { authType: "anthropic", env: { ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: PLACEHOLDER_KEY } };
  return { authType: "openai", env: { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: PLACEHOLDER_KEY } };
}

function movedTo(cwd: string, session: string): object {
  return {
    schema_version: 1,
    session_id: session,
    work_dir: cwd,
    pid: 0,
    hostname: "",
    started_at: 0,
    qwen_version: null,
  };
}
