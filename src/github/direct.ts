import { inTime } from "../objects/deadline.ts";
import { forApi, headerValue } from "../policy/credentials.ts";
import type { Credential } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import type { GitHubApi } from "./ask.ts";

export function bearer(value: string): Credential {
  return { header: "authorization", scheme: "bearer", value };
}

/** For the Worker's own calls, which pass through no sandbox's egress. `root` already has the rule's upstream in it. */
export function directApi(root: string, credentials: readonly Credential[]): GitHubApi {
  return { root, send: (request) => sendDirectly(request, credentials) };
}

export async function sendDirectly(request: Request, credentials: readonly Credential[]): Promise<Response> {
  const leaving = new Request(request, { redirect: "manual", cache: "no-store" });
  for (const each of credentials) leaving.headers.set(each.header, headerValue(forApi(each)));
  try {
    return await inTime(limits.gitHubReplyMs, (signal) => fetch(new Request(leaving, { signal })));
  } catch (cause) {
    throw new PaddockError("upstream_failed", "Paddock got no reply from GitHub.", { cause });
  }
}
