import { generateKeyPairSync } from "node:crypto";
import type { ServerResponse } from "node:http";
import { APP_PERMISSIONS } from "../../src/github/app.ts";
import type { RuleInput } from "../../src/protocol/api/egress.ts";
import { GITHUB_EVENTS } from "../../src/protocol/api/github.ts";
import { startGitHost } from "./git-host.ts";
import { isAppJwt, ROUTES, type State } from "./github-api.ts";
import { type SeenRequest, startUpstream, type Upstream } from "./upstream.ts";

export interface MockGitHub extends State, Pick<Upstream, "url" | "requests"> {
  /** Requests whose method and URL match one of these get a 502. */
  readonly outages: Set<RegExp>;
  /** A `github` egress rule that leads here. It has no token if the app is to be used. */
  rule(options?: { token?: boolean; hosts?: string[] }): RuleInput;
  close(): Promise<void>;
}

/** GitHub on loopback: its API for apps, comments and checks, in front of the mock git host and its pull requests. */
export async function startGitHub(): Promise<MockGitHub> {
  const host = await startGitHost();
  const { publicKey: key, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const pem = String(privateKey.export({ type: "pkcs1", format: "pem" }));
  const permissions = { ...APP_PERMISSIONS } as State["app"]["permissions"];
  let seconds = Date.UTC(2026, 0) / 1000;
  const state: State = {
    host,
    app: { id: 4321, key, pem, secret: "made-up-webhook-secret", events: [...GITHUB_EVENTS], permissions },
    ...{ repos: new Map(), roles: new Map([["robot", "write"]]), tokens: new Map(), forks: new Map() },
    ...{ comments: [], lineComments: new Map(), checks: [], statuses: [] },
    now: () => new Date(++seconds * 1000).toISOString().replace(".000", ""),
  };
  const outages = new Set<RegExp>();
  const front: Upstream = await startUpstream((request, response) => {
    if ([...outages].some((each) => each.test(`${request.method} ${request.url}`)))
      return response.writeHead(502).end();
    return serve(state, request, response, front.url);
  });
  return {
    ...state,
    outages,
    url: front.url,
    requests: front.requests,
    rule({ token = true, hosts } = {}) {
      const { credential, ...scope } = host.rule("github", hosts);
      return { ...scope, upstream: front.url, ...(token && { credential }) };
    },
    async close() {
      front.close();
      await host.close();
    },
  };
}

function tokenOf({ headers }: SeenRequest): string {
  const [scheme, given = ""] = headers.authorization?.split(" ") ?? [];
  return scheme === "Basic" ? String(atob(given).split(":").at(-1)) : given;
}

/** The plain token may do anything. An installation's is held to its repositories and its permissions. */
function allows(state: State, token: string, needs: string, repo: string | undefined): boolean {
  if (needs === "nothing" || needs === "app") return needs === "nothing" || isAppJwt(state, token);
  const [name = "", level] = needs.split(":");
  const grant = state.tokens.get(token);
  if (!grant) return token === state.host.token;
  const isForRepo = !repo || grant.repositories?.includes(String(repo.split("/")[1])) === true;
  return isForRepo && [level, "write"].includes(grant.permissions[name]);
}

async function serve(state: State, request: SeenRequest, response: ServerResponse, origin: string): Promise<unknown> {
  const url = new URL(request.url.replace(/^\/api\/v3/, ""), origin);
  const { pathname } = url;
  const answer = (status: number, json: unknown): unknown =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  const logOf = (id: string): string | undefined => state.checks.find((check) => check.id === Number(id))?.log;
  if (pathname.startsWith("/signed-logs/")) return response.end(logOf(pathname.slice("/signed-logs/".length)));

  const [, asked] = /^\/repos\/([^/]+\/[^/]+)/.exec(pathname) ?? [];
  const [, cloned] = /^\/(.+?)(?:\.git)?\/(?:info\/refs|git-\w+-pack)$/.exec(pathname) ?? [];
  const [, job] = /\/actions\/jobs\/(\d+)\/logs$/.exec(pathname) ?? [];
  const patternOf = (path: string): RegExp => new RegExp(`^${path.replaceAll(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
  const route = ROUTES.find(({ method, path }) => method === request.method && patternOf(path).test(pathname));
  const ofGit = cloned && `contents:${request.url.includes("receive-pack") ? "write" : "read"}`;
  const needs = route?.needs ?? ofGit ?? (job ? "actions:read" : "pull_requests:write");
  if (!allows(state, tokenOf(request), needs, asked ?? cloned)) return answer(401, { message: "Bad credentials" });
  if (job) return response.writeHead(302, { location: `${origin}/signed-logs/${job}` }).end();
  if (!route) return passOn(state, request, `${pathname}${url.search}`, response);

  const params = { ...patternOf(route.path).exec(pathname)?.groups };
  const json = request.body?.length ? JSON.parse(String(request.body)) : {};
  const isKnown = !asked || state.repos.has(asked);
  const reply = isKnown && (await route.reply(state, { params, json, repo: String(asked), query: url.searchParams }));
  return reply ? answer(request.method === "POST" ? 201 : 200, reply) : answer(404, { message: "Not Found" });
}

async function passOn({ host }: State, request: SeenRequest, path: string, response: ServerResponse): Promise<unknown> {
  const headers = new Headers({ authorization: `Bearer ${host.token}` });
  for (const name of ["content-type", "content-encoding", "git-protocol", "accept"]) {
    if (request.headers[name]) headers.set(name, String(request.headers[name]));
  }
  const body = request.body?.length ? new Uint8Array(request.body) : null;
  const reply = await fetch(`${host.url}${path}`, { method: request.method, headers, body });
  response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "text/plain" });
  return response.end(await reply.bytes());
}
