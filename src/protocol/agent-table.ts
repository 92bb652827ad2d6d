import * as z from "zod";
import { type AddedAgent, addedAgent } from "./added-agent.ts";
import { ACP_CAPABILITIES, AGENTS, type AgentName, type AgentRow, agentName, isBuiltInAgent } from "./agents.ts";
import { messageOf, PaddockError } from "./errors.ts";
import { PROVIDERS, providerName } from "./providers.ts";
import type { SessionSettings } from "./sessions/session.ts";
import type { TurnSubmission } from "./sessions/turn.ts";
import { validate } from "./validate.ts";

export interface KnownAgent extends AgentRow {
  /** How to start it, if the deployment added it. */
  readonly added?: AddedAgent;
}

export type AgentTable = ReadonlyMap<AgentName, KnownAgent>;

const addedAgents = z.record(
  agentName.refine((name) => !isBuiltInAgent(name), "is the name of a built-in agent"),
  addedAgent,
);

/** The built-in agents, and then those in the Worker's variable `PADDOCK_AGENTS`. */
export function agentsOf(env: Readonly<Record<string, unknown>>): AgentTable {
  const added = Object.entries(parseAdded(env.PADDOCK_AGENTS ?? {}));
  return new Map<AgentName, KnownAgent>([
    ...Object.entries(AGENTS),
    ...added.map(([name, each]) => [name, rowFor(name, each)] as const),
  ]);
}

function parseAdded(value: unknown): Record<AgentName, AddedAgent> {
  try {
    // A variable from the dashboard or from .dev.vars is text.
    return validate(addedAgents, typeof value === "string" ? JSON.parse(value) : value);
  } catch (cause) {
    const message = `The Worker's variable PADDOCK_AGENTS is wrong: ${messageOf(cause)}`;
    throw new PaddockError("internal", message, { cause });
  }
}

function rowFor(title: string, added: AddedAgent): KnownAgent {
  const { formats, capabilities } = added;
  const usual = providerName.options.find((name) => PROVIDERS[name].formats[0] === formats[0]) ?? "openrouter";
  const provider = added.provider ?? usual;
  return { title, provider, formats, capabilities: { ...ACP_CAPABILITIES, ...capabilities }, added };
}

export function agentIn(agents: AgentTable, name: AgentName): KnownAgent {
  const agent = agents.get(name);
  if (agent) return agent;
  const known = [...agents.keys()].join(", ");
  throw new PaddockError("invalid_argument", `agent: there is no "${name}". This deployment has ${known}.`);
}

type Wishes = Partial<
  Pick<SessionSettings, "effort" | "approvals" | "mcpServers"> & Pick<TurnSubmission, "images" | "whenBusy">
>;

/** Refuses what the agent cannot do. */
export function requireSupport(agent: AgentRow, wishes: { [Key in keyof Wishes]?: Wishes[Key] | undefined }): void {
  const { title, capabilities: can } = agent;
  const { effort, approvals, mcpServers = {}, images = [], whenBusy } = wishes;
  const refuse = (message: string): never => {
    throw new PaddockError("unsupported", message);
  };
  if (effort && !can.efforts.includes(effort)) {
    const others =
      can.efforts.length > 0 ? `It has ${can.efforts.join(", ")}.` : "It takes no effort, so leave it out.";
    refuse(`effort: ${title} has no "${effort}". ${others}`);
  }
  if (approvals === "ask" && !can.approvals) refuse(`approvals: ${title} cannot ask before it acts.`);
  if (Object.keys(mcpServers).length > 0 && !can.mcpServers) refuse(`mcpServers: ${title} cannot be given any.`);
  if (images.length > 0 && !can.images) refuse(`images: ${title} cannot take any.`);
  if (whenBusy === "steer" && !can.steering)
    refuse(`whenBusy: ${title} cannot be steered. Queue the prompt, or cancel the turn first.`);
}
