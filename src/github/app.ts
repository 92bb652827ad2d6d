import { createPrivateKey } from "node:crypto";
import { LRUCache } from "lru-cache";
import githubAppJwt from "universal-github-app-jwt";
import * as z from "zod";
import type { AppTokenRequest } from "../policy/github-app.ts";
import type { GitHubApp } from "../policy/rule.ts";
import { PaddockError } from "../protocol/errors.ts";
import { sha256Hex } from "../protocol/ids.ts";
import { MINUTE_MS } from "../protocol/limits/units.ts";
import { askGitHub, type GitHubApi, unlessAbsent } from "./ask.ts";
import { bearer, directApi } from "./direct.ts";

type Permissions = Readonly<Record<string, string>>;

/** All that the app asks for. Without `workflows`, GitHub itself refuses a push that changes one. */
export const APP_PERMISSIONS: Permissions = {
  metadata: "read",
  contents: "write",
  issues: "write",
  pull_requests: "write",
  checks: "read",
  statuses: "read",
  actions: "read",
};

export const installation = z.object({ id: z.int(), permissions: z.record(z.string(), z.string()).optional() });

/** A token lasts an hour. It is reused for only half of that, so that a long clone can end before it expires. */
const KEPT_MS = 30 * MINUTE_MS;
const tokens = new LRUCache<string, string>({ max: 1000, ttl: KEPT_MS });

/** GitHub's file is PKCS#1, and WebCrypto takes only PKCS#8. A key that was kept in a variable has `\n` spelt out. */
export function asPkcs8(pem: string): string {
  try {
    const key = createPrivateKey(pem.replaceAll(/\\n|\r\n/g, "\n").trim());
    if (key.asymmetricKeyType !== "rsa") throw new Error(`It is ${key.asymmetricKeyType}.`);
    return String(key.export({ type: "pkcs8", format: "pem" }));
  } catch (cause) {
    const message = "privateKey: must be the RSA key in the PEM file that GitHub gave for the app.";
    throw new PaddockError("invalid_argument", message, { cause });
  }
}

/** The API as the app itself, which can only find its installations and mint their tokens. */
export async function apiAsApp({ id, privateKey, root }: GitHubApp): Promise<GitHubApi> {
  return directApi(root, [bearer((await githubAppJwt({ id, privateKey })).token)]);
}

/** The permissions in `wanted` that `granted` does not cover. */
export function permissionsNotGranted(granted: Permissions, wanted = APP_PERMISSIONS): string[] {
  return Object.keys(wanted).filter((name) => granted[name] !== wanted[name] && granted[name] !== "write");
}

export async function mintToken(api: GitHubApi, id: number, scope: object): Promise<string> {
  const path = `/app/installations/${id}/access_tokens`;
  return (await askGitHub(api, path, z.object({ token: z.string() }), { method: "POST", json: scope })).token;
}

/**
 * Sends a request with a token for its one repository. Where the app is not installed it goes without, since the
 * repository may be public or the rule may have a token of its own.
 */
export async function withToken(
  wanted: AppTokenRequest,
  send: (token?: string) => Promise<Response>,
): Promise<Response> {
  // The cache's key covers the private key too, as any owner can claim any app's id.
  const key = await sha256Hex(JSON.stringify(wanted));
  const kept = tokens.get(key);
  const token = kept ?? (await mintTokenFor(wanted));
  if (token !== kept) tokens.set(key, token);
  const response = await send(token);
  // It was revoked, or the installation has changed.
  if (response.status === 401 || response.status === 403) tokens.delete(key);
  if (token || response.status !== 401) return response;
  await response.body?.cancel();
  throw new PaddockError("missing_credential", `The GitHub App is not installed on ${wanted.repo}. Install it there.`);
}

async function mintTokenFor({ app, repo, use }: AppTokenRequest): Promise<string | undefined> {
  const api = await apiAsApp(app);
  const found = await unlessAbsent(askGitHub(api, `/repos/${repo}/installation`, installation));
  if (!found) return undefined;
  const { permissions: granted = APP_PERMISSIONS } = found;
  const wanted = { fetch: { contents: "read" }, push: { contents: "write", workflows: "write" }, api: APP_PERMISSIONS };
  // GitHub refuses the whole token for one permission that it lacks.
  const missing = permissionsNotGranted(granted, wanted[use]).filter((name) => name !== "contents");
  const permissions = Object.fromEntries(Object.entries(wanted[use]).filter(([name]) => !missing.includes(name)));
  return mintToken(api, found.id, { repositories: [repo.split("/")[1]], permissions });
}
