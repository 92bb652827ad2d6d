import { readText } from "../protocol/bounded-body.ts";
import { limits } from "../protocol/limits/index.ts";

/**
 * Makes a provider's answer to a wrong key a 401 that says not to retry, so that every agent gives up at once and for the
 * right reason. Google answers 400. Any other reply is passed on as it is.
 */
export async function markWrongKey(response: Response): Promise<Response> {
  if (response.status !== 400 && response.status !== 401) return response;
  const body = await readText(response, limits.modelReplyBytes);
  const headers = new Headers(response.headers);
  // Reading has undone any encoding.
  for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  const isWrongKey = response.status === 401 || /"reason":\s*"API_KEY_INVALID"/.test(body);
  if (isWrongKey) headers.set("x-should-retry", "false");
  return new Response(body, { status: isWrongKey ? 401 : 400, headers });
}
