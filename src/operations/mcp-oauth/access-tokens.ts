import type { Env } from "../../env.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { Passes } from "../passes.ts";
import { MCP_PATH } from "./discovery.ts";

// A consent makes one of the owner's ordinary tokens, whose value nobody is ever told. The client's code, access tokens
// and refresh tokens are sealed references to it. So whatever ends a token, such as its person's removal, ends them too.

export interface TokenReference {
  readonly owner: string;
  readonly tokenHash: string;
  /** Of the server whose `/mcp` it is for. */
  readonly origin: string;
}

const PREFIX = "pda1.";
const EXPIRED = "This access token is unknown or has expired.";
const accessTokens = new Passes<TokenReference>("mcp access token", limits.mcpAccessTokenMs, EXPIRED);

export async function issueAccessToken(env: Env, { owner, tokenHash, origin }: TokenReference): Promise<string> {
  return PREFIX + (await accessTokens.issue(env, { owner, tokenHash, origin }));
}

export function isAccessToken(token: string): boolean {
  return token.startsWith(PREFIX);
}

/** `address` is where the token was presented. It counts only at the `/mcp` that it was issued for. */
export async function openAccessToken(env: Env, token: string, address: string): Promise<TokenReference> {
  const reference = await accessTokens.open(env, token.slice(PREFIX.length));
  const { origin, pathname } = new URL(address);
  if (origin === reference.origin && pathname === MCP_PATH) return reference;
  throw new PaddockError("unauthorized", `This access token is only for ${reference.origin}${MCP_PATH}.`);
}
