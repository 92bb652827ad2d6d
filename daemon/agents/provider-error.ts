import type { TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import { KEY_REJECTED } from "../../src/protocol/key-trouble.ts";

export interface ProviderError {
  readonly status: number | null | undefined;
  readonly detail: string;
}

/** Before each new try of a model call, where a CLI leaves the retries to Paddock. */
export const RETRY_WAITS_MS = [500, 1000, 2000, 4000, 8000];

const ADVICE: Partial<Record<number, string>> = {
  401: ` ${KEY_REJECTED}`,
  403: " If it refuses the sandbox's country, choose a region with `paddock location`.",
};

export function describeProviderError({ status, detail }: ProviderError): string {
  const advice = ADVICE[status ?? 0] ?? "";
  return `The model's provider ${status ? `answered ${status}` : "failed"}.${advice} (${detail})`;
}

export function providerFailure(error: ProviderError): TurnOutcome {
  return { status: "failed", code: "provider_error", reason: describeProviderError(error) };
}
