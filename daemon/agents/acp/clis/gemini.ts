import { PLACEHOLDER_KEY } from "../../../../src/protocol/providers.ts";
import type { AcpCli } from "../cli.ts";
import { textOf } from "../tool-calls.ts";
import { onNode } from "./on-node.ts";

/** Gemini CLI trusts no folder here, so it reads none of a checkout's settings, and asks before each change. */
export const gemini: AcpCli = {
  instructionFile: "GEMINI.md",
  forgetsFailedTurns: true,
  launch: ({ header, home, model, origin, instructions }) => ({
    argv: [...onNode("gemini", "@google/gemini-cli/bundle/gemini.js"), "--acp", `--model=${model}`],
    env: {
      GEMINI_CLI_HOME: home,
      GEMINI_CLI_TRUST_WORKSPACE: "false",
      GEMINI_CLI_NO_RELAUNCH: "true",
      GOOGLE_GEMINI_BASE_URL: origin,
      GEMINI_API_KEY: PLACEHOLDER_KEY,
    },
    files: {
      ".gemini/GEMINI.md": instructions,
      // A fixed name for the folder, so that the session's files stay where they are when it moves to another.
      ".gemini/projects.json": { projects: { [header.cwd]: "session" } },
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, sessionRetention: { enabled: false }, plan: { enabled: false } },
        advanced: { ignoreLocalEnv: true },
        tools: {
          shell: { enableInteractiveShell: false },
          // It would refuse a subagent here. Google runs the other two, where egress rules and the audit log do not reach.
          exclude: ["invoke_agent", ...(header.endpoint?.fetches ? [] : ["google_web_search", "web_fetch"])],
        },
      },
    },
    history: { folder: ".gemini/tmp/session/chats" },
  }),
  // It tells no call's input. A command is its title, and the text beside it starts with the folder.
  describe(call, { cwd }) {
    const [tool = call.firstTitle] = call.toolCallId.split("__");
    if (call.kind !== "execute") return { tool };
    const details = textOf(call.content);
    const isHere = details.startsWith(`[current working directory ${cwd}]`);
    return { tool, input: { command: call.title, ...(!isHere && { details }) } };
  },
};
