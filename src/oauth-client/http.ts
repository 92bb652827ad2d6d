import * as oauth from "oauth4webapi";
import * as z from "zod";
import { inTime } from "../objects/deadline.ts";
import { readText } from "../protocol/bounded-body.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

/** Every request to an OAuth server. It follows no redirect, since nobody has checked where that leads. */
export async function send(url: string, init: object = {}, timeoutMs = limits.oauthReplyMs): Promise<Response> {
  try {
    return await inTime(timeoutMs, async (signal) => {
      const response = await fetch(url, { ...init, redirect: "manual", cache: "no-store", signal });
      // An MCP server may answer with a stream that never ends.
      const isStream = response.headers.get("content-type")?.includes("event-stream");
      const text = isStream ? await response.body?.cancel() : await readText(response, limits.oauthMessageBytes);
      return new Response(text || null, response);
    });
  } catch (cause) {
    throw new PaddockError("upstream_failed", `${new URL(url).host} did not answer (${messageOf(cause)}).`, { cause });
  }
}

/** For the library's requests. Paddock has checked each address by its own rules, which allow `http:` on loopback. */
export function requestOptions(timeoutMs?: number): oauth.HttpRequestOptions<string, unknown> {
  return { [oauth.customFetch]: (url, init) => send(url, init, timeoutMs), [oauth.allowInsecureRequests]: true };
}

/** Undefined if the body is not JSON, as a proxy's error page is not. */
export function jsonOf(response: Response): Promise<unknown> {
  return response.json().catch(() => undefined);
}

// Only a short code is ever shown. The rest of an error may quote a secret.
const code = z.string().regex(/^[a-z_]{1,40}$/);
const errorReply = z.object({ error: z.union([code, z.object({ code }).transform((error) => error.code)]) });

export function errorCodeIn(body: unknown): string | undefined {
  return errorReply.safeParse(body).data?.error;
}
