import { refresh } from "../oauth-client/tokens.ts";
import { despiteResets } from "../objects/calls.ts";
import type { Permit } from "../policy/decide.ts";
import type { LoginName } from "../policy/login.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import type { RemoteRegistry } from "../registry/registry.ts";
import { statedLength } from "./counting.ts";
import { send } from "./forward.ts";

interface Needs {
  readonly logins: RemoteRegistry["logins"];
  waitUntil(work: Promise<unknown>): void;
}

/**
 * Sends a request with the access token of its rule's login. A 401 never reaches the container, whose program would
 * start a sign-in of its own: the token is refreshed, and the request is sent again if its body could be kept.
 */
export async function sendWithLogin(
  request: Request,
  permit: Permit,
  login: LoginName,
  needs: Needs,
): Promise<Response> {
  const { metered, credentials = [] } = permit;
  // The provider guard reads a model call as it streams out, and agents repeat those calls by themselves.
  const isKept = !request.body || (!metered && (statedLength(request) ?? Infinity) <= limits.repeatedRequestBytes);
  const kept = isKept && request.body ? await request.arrayBuffer() : null;
  async function sendUnlessRejected(value: string): Promise<Response | undefined> {
    const filled = credentials.map((credential) => ({ ...credential, value }));
    const response = await send(kept ? new Request(request, { body: kept }) : request, filled);
    if (response.status !== 401) return response;
    await response.body?.cancel();
    return undefined;
  }

  const token = await accessToken(needs, login);
  const first = await sendUnlessRejected(token);
  if (first) return first;
  const next = await accessToken(needs, login, token);
  if (next !== token && !isKept) {
    throw new PaddockError("unavailable", `The token of the egress rule "${login.rule}" was refreshed. Try again.`);
  }
  const second = next !== token && (await sendUnlessRejected(next));
  if (second) return second;
  const advice = `Sign in again with \`paddock login ${login.rule}\`.`;
  throw new PaddockError("credential_refused", `The upstream refuses the login of rule "${login.rule}". ${advice}`);
}

async function accessToken({ logins, waitUntil }: Needs, name: LoginName, rejected?: string): Promise<string> {
  const claim = randomId();
  for (;;) {
    const access = await despiteResets(() => logins.access(name, claim, rejected));
    if ("accessToken" in access) return access.accessToken;
    const stored = refresh(access.client, access.refreshToken).then(async (outcome) => {
      await despiteResets(() => logins.settle(name, claim, outcome));
      return outcome;
    });
    // The server may have retired the old refresh token, so the new one is stored even if the container hangs up.
    waitUntil(stored);
    const outcome = await stored;
    if ("tokens" in outcome) return outcome.tokens.accessToken;
  }
}
