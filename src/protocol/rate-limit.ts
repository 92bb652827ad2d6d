import { PaddockError } from "./errors.ts";
import { isoTime } from "./fields.ts";
import { limits } from "./limits/index.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "./limits/units.ts";

interface Reply {
  readonly status: number;
  readonly headers: Pick<Headers, "get">;
  readonly text: string;
}

/** How long a git host asks to be left alone, if its reply is about a rate limit. GitHub says so with a 403 too. */
export function rateLimitMs({ status, headers, text }: Reply): number | undefined {
  const retryAfter = headers.get("retry-after");
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  if (status !== 429 && !(status === 403 && (retryAfter || isSpent || /rate limit/i.test(text)))) return undefined;
  const stated = [
    Number(retryAfter ?? Number.NaN) * SECOND_MS,
    Date.parse(retryAfter ?? "") - Date.now(),
    isSpent ? Number(headers.get("x-ratelimit-reset") ?? Number.NaN) * SECOND_MS - Date.now() : Number.NaN,
  ].find(Number.isFinite);
  // With no time stated, GitHub asks for a minute.
  return Math.min(Math.max(stated ?? MINUTE_MS, SECOND_MS), DAY_MS);
}

/** Repeats `attempt` for as long as `host` limits its rate, unless that would take too long. */
export async function despiteRateLimits<Result extends { readonly waitMs: number | undefined }>(
  host: string,
  attempt: () => Promise<Result>,
): Promise<Result> {
  for (let waitedMs = 0, attempts = 1; ; attempts++) {
    const result = await attempt();
    const { waitMs } = result;
    if (waitMs === undefined) return result;
    waitedMs += waitMs;
    if (waitedMs > limits.gitHostWaitMs || attempts === limits.gitHostAttempts) {
      const advice = `The token is not at fault. Try again after ${isoTime(Date.now() + waitMs)}.`;
      throw new PaddockError("rate_limited", `The rate limit of ${host} is reached. ${advice}`);
    }
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
}
