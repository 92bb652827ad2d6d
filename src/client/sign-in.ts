import type { CreatedToken } from "../protocol/api/owners.ts";
import { randomId, sha256Hex } from "../protocol/ids.ts";
import { outlineOf, type Result, type Route } from "../protocol/route.ts";
import { type SignInFinish, START_PATH, signInRoutes } from "../protocol/sign-in.ts";
import { Transport } from "./transport.ts";

function send<R extends Route>(url: string, route: R, input: Record<string, unknown>): Promise<Result<R>> {
  return new Transport({ url, token: "" }).json({ route: outlineOf(route), input }) as Promise<Result<R>>;
}

export async function hasIdentityProvider(url: string): Promise<boolean> {
  return (await send(url, signInRoutes.getProvider, {})).provider !== null;
}

/** Where to send a browser, and the secret to keep until it comes back. `port` is that of a command line. */
export async function startSignIn(
  url: string,
  { owner, port }: { owner: string; port?: number },
): Promise<{ address: string; verifier: string }> {
  const verifier = randomId(52);
  const query = new URLSearchParams({ owner, challenge: await sha256Hex(verifier), ...(port && { port: `${port}` }) });
  return { address: `${url.replace(/\/+$/, "")}${START_PATH}?${query}`, verifier };
}

export function finishSignIn(url: string, finish: SignInFinish): Promise<CreatedToken> {
  return send(url, signInRoutes.finishSignIn, finish);
}
