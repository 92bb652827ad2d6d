import type { Actor } from "../protocol/actor.ts";
import type { AgentName } from "../protocol/agents.ts";
import type { RepositorySource } from "../protocol/api/repository.ts";
import type { Settings } from "../protocol/api/sandboxes.ts";
import type { CheckSettings, TaskCreation } from "../protocol/tasks/creation.ts";

/** The caller's sandbox and conversation, in which a task works in place. */
export interface Place {
  readonly sandbox: string;
  readonly session: string;
}

/** What a task was asked to do, with every default filled in. Only `check` and `sandbox.egress` change afterwards. */
export interface TaskSpec {
  readonly format: 1;
  readonly id: string;
  readonly owner: string;
  readonly createdAt: string;
  readonly createdBy: Actor;
  /** With none of these, it starts from an empty repository. */
  readonly source: {
    readonly repo?: RepositorySource | undefined;
    readonly checkpoint?: string | undefined;
    readonly upload?: boolean | undefined;
    readonly place?: Place | undefined;
  };
  readonly tries: readonly (Pick<TaskCreation, "model" | "effort"> & { readonly agent: AgentName })[];
  readonly session: Pick<TaskCreation, "approvals" | "requestTimeoutMs" | "instructions" | "mcpServers">;
  readonly check?: CheckSettings | undefined;
  /** Of each sandbox that it makes. */
  readonly sandbox: Omit<Settings, "budget">;
  /** Of each try's sandbox. */
  readonly lifetimeMs?: number | undefined;
}

/** The agent, model and effort of one try. */
export function choiceOf({ tries }: TaskSpec, index: number): TaskSpec["tries"][number] {
  const choice = tries[index];
  if (!choice) throw new Error(`This task has no try ${index}.`);
  return choice;
}
