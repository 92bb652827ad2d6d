import type { EventEmitter } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Writable } from "node:stream";
import * as z from "zod";
import { previewPort } from "../../src/protocol/api/previews.ts";
import { VISIT_HEADER } from "../../src/protocol/daemon/previews.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { validate } from "../../src/protocol/validate.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const visitHeader = z.object({
  id: z.string(),
  port: previewPort,
  expiresInMs: z.number(),
  tokenIds: z.array(z.string()),
});

export interface Visit {
  readonly port: number;
  /** Aborted, with the reason, when its preview ends or its visitor leaves. */
  readonly signal: AbortSignal;
}

/** The requests and WebSockets that are open. None outlives its preview, or a token that it depends on. */
export class Visits {
  readonly #open = new Set<{ id: string; end(): void }>();
  readonly #endedTokens: EventEmitter;

  constructor(endedTokens: EventEmitter) {
    this.#endedTokens = endedTokens;
  }

  /** It lasts until `reply` closes. */
  begin({ headers }: IncomingMessage, reply: Writable): Visit {
    const { id, port, expiresInMs, tokenIds } = validate(visitHeader, JSON.parse(String(headers[VISIT_HEADER])));
    if (this.#open.size >= limits.previewConnections) {
      const message = `This sandbox's previews have their limit of ${limits.previewConnections} connections open.`;
      throw new PaddockError("limit_exceeded", message);
    }
    const ended = new AbortController();
    const end = (): void => ended.abort(new PaddockError("not_found", "This preview has expired or been revoked."));
    const visit = { id, end };
    const expiry = setTimeout(end, Math.min(Math.max(expiresInMs, 0), LONGEST_TIMER_MS));
    this.#open.add(visit);
    for (const tokenId of tokenIds) this.#endedTokens.once(tokenId, end);
    reply.once("close", () => {
      for (const tokenId of tokenIds) this.#endedTokens.off(tokenId, end);
      clearTimeout(expiry);
      this.#open.delete(visit);
      end();
    });
    return { port, signal: ended.signal };
  }

  endAll(previewId: string): void {
    for (const { id, end } of this.#open) if (id === previewId) end();
  }
}
