import * as z from "zod";
import { agentName, effort } from "../agents.ts";
import { atMostBytes, env, id, name, systemText, timestamp, workspaceFolder, workspacePath } from "../fields.ts";
import { limits } from "../limits/index.ts";

export function settingSized<T>(): z.core.$ZodCheck<T> {
  return atMostBytes<T>(limits.sessionSettingBytes, (value) => JSON.stringify(value));
}

export const mode = z.enum(["build", "plan"]).describe("A `plan` turn can read the workspace and cannot change it.");

export const model = z
  .string()
  .regex(/^\w[\w.:/@[\]-]{0,199}$/, "is not a model's name")
  .describe("`<provider>/<model>`, such as `openrouter/qwen/qwen3-coder`, also chooses the provider.");

const mcpServer = z.union([
  z.strictObject({ command: systemText.min(1), args: z.array(systemText).optional(), env: env.optional() }),
  z.strictObject({ url: z.url({ protocol: /^https?$/ }), headers: z.record(z.string(), z.string()).optional() }),
]);

/** What holds for each of a session's turns, unless the turn says otherwise. */
export const sessionSettings = z.strictObject({
  cwd: workspacePath,
  mode,
  model: model.optional(),
  effort: effort.optional(),
  approvals: z.enum(["never", "ask"]).describe("With `ask`, tool calls and questions wait as requests."),
  requestTimeoutMs: z.int().min(1).max(limits.turnMs),
  instructions: systemText.check(settingSized()).optional().describe("Added to the agent's own."),
  trustCheckout: z
    .boolean()
    .optional()
    .describe("If false, the checkout's agent settings, hooks, MCP servers and instruction files are not read."),
  mcpServers: z
    .record(z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, _ or -"), mcpServer)
    .check(settingSized())
    .optional(),
});
export type SessionSettings = z.infer<typeof sessionSettings>;

const chosen = sessionSettings.extend({ name, cwd: workspaceFolder }).partial();

export const sessionFork = chosen.extend({
  worktree: z.boolean().optional().describe("Work in a new git worktree of the checkout at `cwd`."),
});
export type SessionFork = z.output<typeof sessionFork>;

export const sessionCreation = sessionFork.extend({
  agent: agentName.optional().describe(`${agentName.description} By default, the first whose provider has a key.`),
});
export type SessionCreation = z.output<typeof sessionCreation>;

/** Null goes back to the agent's default. */
export const sessionChanges = chosen.extend({
  model: model.nullish(),
  effort: effort.nullish(),
  instructions: sessionSettings.shape.instructions.nullable(),
  mcpServers: sessionSettings.shape.mcpServers.nullable(),
});
export type SessionChanges = z.output<typeof sessionChanges>;

export const session = z
  .object({
    id,
    name: z.string().optional(),
    agent: agentName,
    status: z.enum(["idle", "running", "waiting"]).describe("`waiting` while a request needs its answer."),
    createdAt: timestamp,
    forkedFrom: id.optional(),
    ...sessionSettings.shape,
  })
  .meta({ id: "Session" });
export type Session = z.infer<typeof session>;

export const agentModel = z.object({
  id: z.string().describe("What `model` takes."),
  name: z.string(),
  description: z.string(),
  efforts: z.array(z.string()),
  isDefault: z.boolean(),
});
export type AgentModel = z.infer<typeof agentModel>;

export const backgroundTask = z.object({ id: z.string(), description: z.string() });
export type BackgroundTask = z.infer<typeof backgroundTask>;
