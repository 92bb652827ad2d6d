import type { IncomingMessage, ServerResponse } from "node:http";

/**
 * Sends `102 Processing` while a call is being worked on, so that the daemon can tell long work from a
 * stuck helper. Not while the request is still arriving: that silence is the caller's.
 */
export function sendHeartbeats(
  request: IncomingMessage,
  response: ServerResponse,
  { everyMs, forMs }: { everyMs: number; forMs: number },
): void {
  let left = forMs / everyMs;
  const timer = setInterval(() => {
    if (request.complete && !response.headersSent && left-- > 0) response.writeProcessing();
  }, everyMs);
  response.once("close", () => clearInterval(timer));
}
