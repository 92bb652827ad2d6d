import * as z from "zod";
import { readText } from "../protocol/bounded-body.ts";
import { type ErrorCode, errorBody, PaddockError } from "../protocol/errors.ts";
import { jsonIfAny } from "../protocol/json-if-any.ts";
import { MIB } from "../protocol/limits/units.ts";
import { despiteRateLimits, rateLimitMs } from "../protocol/rate-limit.ts";

export const API_HEADERS = {
  accept: "application/vnd.github+json",
  "content-type": "application/json",
  "user-agent": "paddock",
};
const REPLY_BYTES = 8 * MIB;
const QUOTED_CHARS = 1000;
const CODES: Record<number, ErrorCode> = {
  401: "credential_refused",
  403: "credential_refused",
  404: "repository_not_found",
  422: "invalid_argument",
};

const named = z.object({ full_name: z.string() });
const refusal = z.object({
  message: z.string(),
  errors: z.array(z.looseObject({ message: z.string().optional() })).default([]),
});

/** GitHub's API, with one credential: an owner's token, an app's, or none. */
export interface GitHubApi {
  readonly root: string;
  /** Adds the credential, and follows no redirect. */
  send(request: Request): Promise<Response>;
}

interface Answer {
  readonly response: Response;
  readonly text: string;
  readonly json: unknown;
}

export interface Write {
  readonly method: "POST" | "PATCH";
  readonly json: object;
}

/** One call, which waits out a short rate limit. Any reply but the expected one is thrown as an error. */
export async function askGitHub<Reply extends z.ZodType>(
  api: GitHubApi,
  path: string,
  reply: Reply,
  write?: Write,
): Promise<z.output<Reply>> {
  const { response, text, json } = await send(api, path, write);
  const expected = reply.safeParse(json);
  if (response.ok && expected.success) return expected.data;
  if ([301, 307, 308].includes(response.status)) throw await moved(api, response);

  const ours = errorBody.safeParse(json).data?.error;
  if (ours) throw new PaddockError(ours.code, ours.message);
  const theirs = refusal.safeParse(json).data;
  const said = theirs
    ? [theirs.message, ...theirs.errors.map((each) => each.message ?? JSON.stringify(each))].join(": ")
    : text;
  const message = `GitHub answered ${response.status}: ${said.slice(0, QUOTED_CHARS)}`;
  throw new PaddockError(CODES[response.status] ?? "upstream_failed", message);
}

/** Undefined where GitHub answers 404. */
export function unlessAbsent<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (PaddockError.from(error)?.code === CODES[404]) return undefined;
    throw error;
  });
}

function send(api: GitHubApi, path: string, write?: Write): Promise<Answer> {
  const init = { headers: API_HEADERS, ...(write && { method: write.method, body: JSON.stringify(write.json) }) };
  return despiteRateLimits("GitHub's API", async () => {
    const response = await api.send(new Request(`${api.root}${path}`, init));
    const { status, headers } = response;
    const text = await readText(response, REPLY_BYTES);
    return { response, text, json: jsonIfAny(text), waitMs: rateLimitMs({ status, headers, text }) };
  });
}

/** For a renamed repository GitHub redirects to its number. Asking there gives the new name, for the error. */
async function moved(api: GitHubApi, redirect: Response): Promise<PaddockError> {
  const [path] = /\/repositories\/\d+/.exec(redirect.headers.get("location") ?? "") ?? [];
  const name = path && named.safeParse((await send(api, path)).json).data?.full_name;
  const cause = `The repository was renamed or moved${name ? `, and is now ${name}` : ""}.`;
  return new PaddockError(
    "repository_moved",
    `${cause} Register the checkout again with the new url and the same base.`,
  );
}
