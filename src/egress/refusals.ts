import { hostOf } from "../policy/addresses.ts";
import { GO_HOSTS } from "../policy/go-proxy.ts";
import type { ErrorCode, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

const STATUS_FOR_AGENTS: Partial<Record<ErrorCode, number>> = {
  // Codex takes a 429 for a rate limit, and hides its message.
  budget_exceeded: 400,
  // On this, a client that tried a WebSocket falls back to HTTP.
  unsupported: 426,
};

/** An error in the form that the program which asked will show, and will retry only if that can help. */
export function refusal(request: Request, error: PaddockError): Response {
  const { status, code, message } = error;
  const url = new URL(request.url);
  if (url.pathname.endsWith("/info/refs") || GO_HOSTS.includes(hostOf(url))) {
    // Git and go print a body only if it is plain text.
    return new Response(`${message}\n`, { status, headers: { "content-type": "text/plain; charset=utf-8" } });
  }
  if (url.pathname.includes("/info/lfs/")) {
    return Response.json({ message }, { status, headers: { "content-type": "application/vnd.git-lfs+json" } });
  }
  const headers = status < 500 && code !== "limit_exceeded" ? { "x-should-retry": "false" } : undefined;
  return Response.json(error.toBody(), { status: STATUS_FOR_AGENTS[code] ?? status, headers });
}

/** A client that is answered while it is still sending may see a broken connection, and try again. */
export async function discard(body: ReadableStream<Uint8Array> | null): Promise<void> {
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > limits.refusedBodyBytes) return;
  }
}
