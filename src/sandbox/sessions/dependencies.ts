import type { ModelRoute } from "../../policy/model-route.ts";
import type { Rule } from "../../policy/rule.ts";
import type { AgentTable } from "../../protocol/agent-table.ts";
import type { ResolvedEnvironment } from "../../protocol/environment/environment.ts";
import type { ModelNeeds } from "../../protocol/providers.ts";
import type { TurnTransport } from "../machine/harness.ts";
import type { Services } from "../services.ts";

export interface Dependencies
  extends Pick<Services, "database" | "jobs" | "record" | "events" | "checkpointRecords" | "onStart"> {
  readonly machine: Pick<
    Services["machine"],
    "use" | "ifRunning" | "observe" | "saveSoon" | "status" | "bootId" | "pausedMsSince"
  >;
  /** Throws if the deployment's own are misconfigured. */
  agents(): AgentTable;
  readonly harness: TurnTransport;
  /** Each says why model calls are refused, if they are. */
  readonly spending: { beforeTurn(): string | undefined; refusal(): string | undefined };
  readonly egress: {
    providerStatus(agent: ModelNeeds, model?: string): Promise<ModelRoute>;
    carried(): Promise<readonly Rule[]>;
    reach(): Promise<{ hosts: string[]; rules: string[] }>;
  };
  readonly environment: { beforeTurn(): Promise<string | undefined>; resolved(): ResolvedEnvironment };
  readonly repository: {
    beforeTurn(cwd: string, signal: AbortSignal): Promise<string | undefined>;
    createWorktree(session: string, cwd: string): Promise<string>;
  };
}
