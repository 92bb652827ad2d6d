import { EventEmitter } from "node:events";
import type { Options, SpawnedProcess } from "@anthropic-ai/claude-agent-sdk";
import { type ModelEndpoint, PLACEHOLDER_KEY } from "../../../src/protocol/providers.ts";
import type { Setup } from "../adapter.ts";
import type { CliProcess } from "../cli-process.ts";
import { foldersDownTo } from "../folders.ts";
import { withKnownKeywords } from "./schema.ts";

/** Fixed, so that the conversation's file stays where it is when the session moves to another folder. */
export const PROJECT_FOLDER = "session";
const CREDENTIAL_VARIABLES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

const FIXED_VARIABLES = {
  // The conversation is on disk by the time that a turn ends.
  CLAUDE_CODE_EAGER_FLUSH: "1",
  CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
  // A checkout's settings cannot send model calls elsewhere.
  CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
  // The provider guard reads each request, and refuses a compressed one.
  CLAUDE_CODE_GZIP_REQUEST_BODIES: "0",
  CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  // Neither would outlive the process.
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_DISABLE_CRON: "1",
};

export function optionsFor(setup: Setup, sessionId: string): Options {
  const { cwd, approvals, model, instructions, mcpServers = {}, schema, trustCheckout = true } = setup.header;
  const asks = approvals === "ask";
  return {
    pathToClaudeCodeExecutable: "/usr/local/bin/claude",
    spawnClaudeCodeProcess: ({ command, args, env }) =>
      asSpawned(setup.spawn([command, ...args], env as Record<string, string>)),
    env: environmentFor(setup),
    ...(setup.resume ? { resume: sessionId } : { sessionId }),
    model: model ?? "default",
    ...(schema && { outputFormat: { type: "json_schema", schema: withKnownKeywords(schema) } }),
    systemPrompt: {
      type: "preset",
      preset: "claude_code",
      snapshot: false,
      ...(instructions && { append: instructions }),
    },
    mcpServers: Object.fromEntries(
      Object.entries(mcpServers).map(([name, server]) => [
        name,
        "url" in server ? { type: "http", ...server } : server,
      ]),
    ) as NonNullable<Options["mcpServers"]>,
    includePartialMessages: true,
    // These win over a checkout's settings.
    settings: {
      // Else WebFetch first asks Anthropic about the host, on a path that no rule allows. Egress decides.
      skipWebFetchPreflight: true,
      // The mode that it falls back on if a checkout forbids `bypassPermissions`. Paddock then answers each request.
      permissions: { defaultMode: "default" },
      // Its own sandbox cannot start in a container. The container is the boundary.
      sandbox: { enabled: false },
      env: FIXED_VARIABLES,
    },
    // Else a cancelled turn takes earlier turns' background tasks with it.
    perTaskStopAffordance: true,
    disallowedTools: [
      // The kernel enforces the turn's mode, and the caller chooses the session's folder.
      ...["EnterPlanMode", "ExitPlanMode", "EnterWorktree"],
      ...(asks ? [] : ["AskUserQuestion"]),
      // Anthropic runs the search, where egress rules and the audit log do not reach.
      ...(setup.header.endpoint?.fetches ? [] : ["WebSearch"]),
    ],
    ...(asks
      ? // A checkout's settings could allow tools and run hooks unasked. This way only its CLAUDE.md files are read.
        { permissionMode: "default", settingSources: ["user"], additionalDirectories: foldersDownTo(cwd) }
      : {
          permissionMode: "bypassPermissions",
          allowDangerouslySkipPermissions: true,
          settingSources: ["user", "project", "local"],
        }),
    ...(!trustCheckout && { settingSources: ["user"], additionalDirectories: [], strictMcpConfig: true }),
  };
}

function environmentFor({ env, home, header: { endpoint } }: Setup): Record<string, string> {
  return {
    CLAUDE_CODE_MAX_RETRIES: "5",
    // A rule need not name a variable, and the CLI will not start without one.
    ...(!CREDENTIAL_VARIABLES.some((name) => env[name]) && { ANTHROPIC_API_KEY: "placeholder" }),
    ...env,
    ...(endpoint && endpoint.provider !== "anthropic" && variablesFor(endpoint)),
    CLAUDE_CONFIG_DIR: home,
    CLAUDE_CODE_PROJECT_DIR_NAME: PROJECT_FOLDER,
    ...FIXED_VARIABLES,
  };
}

/** At another provider, Anthropic's names for the models of its side calls and subagents mean nothing. */
function variablesFor({ baseUrl, model }: ModelEndpoint): Record<string, string> {
  const tiers = model ? ["HAIKU", "SONNET", "OPUS"].map((tier) => [`ANTHROPIC_DEFAULT_${tier}_MODEL`, model]) : [];
  return {
    ANTHROPIC_BASE_URL: baseUrl.replace(/\/v1$/, ""),
    ANTHROPIC_API_KEY: PLACEHOLDER_KEY,
    ANTHROPIC_AUTH_TOKEN: "",
    CLAUDE_CODE_OAUTH_TOKEN: "",
    ...Object.fromEntries(tiers),
  };
}

/** By itself it reads AGENTS.md only where there is no CLAUDE.md, and only along with the checkout's settings. */
export function agentsFileImports(cwd: string): string {
  return foldersDownTo(cwd)
    .map((folder) => `@${folder.replaceAll(" ", "\\ ")}/AGENTS.md\n`)
    .join("");
}

/** The process as the SDK wants it. */
function asSpawned(process: CliProcess): SpawnedProcess {
  const { stdin, stdout } = process;
  const events = new EventEmitter();
  const kill = (): boolean => {
    void process.kill();
    return true;
  };
  const spawned = Object.assign(events, { stdin, stdout, kill, killed: false, exitCode: null as number | null });
  // The SDK is told late, and of a clean exit, so that the turn fails with our own reason, which says more.
  process.ended.catch(() =>
    setImmediate(() => {
      spawned.exitCode = 0;
      events.emit("exit", 0, null);
    }),
  );
  return spawned;
}
