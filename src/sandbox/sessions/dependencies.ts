import type { ResolvedEnvironment } from "../../protocol/environment/environment.ts";
import type { TurnTransport } from "../machine/harness.ts";
import type { Services } from "../services.ts";

export interface Dependencies
  extends Pick<Services, "database" | "jobs" | "record" | "events" | "checkpointRecords" | "onStart"> {
  readonly machine: Pick<
    Services["machine"],
    "use" | "ifRunning" | "observe" | "saveSoon" | "status" | "bootId" | "pausedMsSince"
  >;
  readonly harness: TurnTransport;
  readonly egress: {
    providerStatus(
      provider: "anthropic" | "openai",
    ): Promise<{ hasCredential: boolean; rule?: string | undefined; advice: string }>;
    budgetSpent(): boolean;
    reach(): Promise<{ hosts: string[]; rules: string[] }>;
  };
  readonly environment: { beforeTurn(): Promise<string | undefined>; resolved(): ResolvedEnvironment };
  readonly repository: {
    beforeTurn(cwd: string, signal: AbortSignal): Promise<string | undefined>;
    createWorktree(session: string, cwd: string): Promise<string>;
  };
}
