import { type KeyObject, randomUUID, verify } from "node:crypto";
import type { paths } from "@octokit/openapi-types";
import type { GitHost } from "./git-host.ts";

// The compiler holds each route, and each field of its reply, to GitHub's published description of its API.

type Some<T> = T extends readonly (infer Item)[] ? Some<Item>[] : { [Key in keyof T]?: Some<T[Key]> };
type Described<Path extends keyof paths, Method extends keyof paths[Path]> = paths[Path][Method] extends {
  responses: infer Replies;
}
  ? Replies[keyof Replies & (200 | 201)] extends { content: { "application/json": infer Json } }
    ? Some<Json>
    : never
  : never;

type Permissions = Record<string, "read" | "write">;

interface Comment {
  readonly repo: string;
  readonly number: number;
  readonly id: number;
  readonly user: { login: string; type: string };
  readonly created_at: string;
  updated_at: string;
  body: string;
}

interface Grant {
  readonly repositories?: string[];
  readonly permissions: Permissions;
}

export interface State {
  readonly host: GitHost;
  readonly app: { id: number; key: KeyObject; pem: string; secret: string; events: string[]; permissions: Permissions };
  /** The repositories that there are, and whether the app is installed on each. */
  readonly repos: Map<string, boolean>;
  /** By login. Anyone else may read. */
  readonly roles: Map<string, "admin" | "write" | "read">;
  readonly comments: Comment[];
  readonly lineComments: Map<number, { path: string; line: number; body: string; user: { login: string } }[]>;
  readonly checks: { sha: string; id: number; name: string; conclusion: "success" | "failure"; log: string }[];
  readonly statuses: { sha: string; context: string; state: string }[];
  /** The heads of the pull requests that are from forks, by `repo#number`. */
  readonly forks: Map<string, string>;
  readonly tokens: Map<string, Grant>;
  /** A later time with each call. */
  now(): string;
}

interface Call {
  readonly params: Record<string, string>;
  readonly repo: string;
  readonly query: URLSearchParams;
  readonly json: Grant & { body: string };
}

interface Route {
  readonly method: string;
  readonly path: string;
  /** `app` is the app's own JWT. Otherwise it is what an installation's token must have. */
  readonly needs: "app" | "nothing" | `${string}:${"read" | "write"}`;
  /** Undefined is a 404. */
  reply(state: State, call: Call): unknown;
}

function route<Path extends keyof paths, Method extends keyof paths[Path] & string>(
  method: Method,
  path: Path,
  needs: Route["needs"],
  reply: (
    state: State,
    call: Call,
  ) => Described<Path, Method> | undefined | Promise<Described<Path, Method> | undefined>,
): Route {
  return { method: method.toUpperCase(), path, needs, reply };
}

function paged<Item>(items: Item[], { query }: Call): Item[] {
  const size = Math.min(Number(query.get("per_page") ?? 30), 100);
  return items.slice((Number(query.get("page") ?? 1) - 1) * size).slice(0, size);
}

export function isAppJwt({ app }: State, token: string): boolean {
  const [header, claims = "", signature = ""] = token.split(".");
  if (!verify("sha256", Buffer.from(`${header}.${claims}`), app.key, Buffer.from(signature, "base64url"))) return false;
  const { iss, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
  return String(iss) === String(app.id) && exp * 1000 > Date.now();
}

export async function pullOf(
  { host, forks }: State,
  repo: string,
  number: number,
): Promise<Described<"/repos/{owner}/{repo}/pulls/{pull_number}", "get"> | undefined> {
  const pull = host.pullRequests.find((each) => each.repository === repo && each.number === number);
  if (!pull) return undefined;
  const { title, body, state, html_url, head, base } = pull;
  const fork = forks.get(`${repo}#${number}`);
  const [sha = "", baseSha = ""] = (await host.git(repo, "rev-parse", fork ?? head, base)).split("\n");
  return {
    ...{ number, title, body, state, html_url },
    head: { ref: head, sha, repo: { full_name: fork ? "stranger/fork" : repo } },
    base: { ref: base, sha: baseSha, repo: { full_name: repo } },
  };
}

const repository = (full_name: string): { full_name: string; default_branch: string } => ({
  full_name,
  default_branch: "main",
});

export const ROUTES: Route[] = [
  route("post", "/app-manifests/{code}/conversions", "nothing", ({ app }, { params }) =>
    params.code === "made-up-code"
      ? { id: app.id, pem: app.pem, webhook_secret: app.secret, html_url: "https://github.test/apps/paddock" }
      : undefined,
  ),
  route("get", "/app", "app", ({ app: { permissions, events } }) => ({ name: "Paddock", permissions, events })),
  route("get", "/app/installations", "app", (_, call) => paged([{ id: 1 }], call)),
  route("get", "/repos/{owner}/{repo}/installation", "app", ({ repos, app: { permissions } }, { repo }) =>
    repos.get(repo) ? { id: 1, permissions } : undefined,
  ),
  route("post", "/app/installations/{installation_id}/access_tokens", "app", ({ tokens, app }, { json }) => {
    const token = `ghs_${randomUUID()}`;
    const isWithin = Object.entries(json.permissions).every(([name, level]) =>
      [level, "write"].includes(String(app.permissions[name])),
    );
    return isWithin && tokens.set(token, json) ? { token } : undefined;
  }),
  route("get", "/installation/repositories", "metadata:read", ({ repos }, call) => ({
    repositories: paged([...repos.keys()].filter((name) => repos.get(name)).map(repository), call),
  })),
  route("get", "/user", "metadata:read", () => ({ login: "robot" })),
  route("get", "/user/repos", "metadata:read", ({ repos }, call) => paged([...repos.keys()].map(repository), call)),
  route("get", "/repos/{owner}/{repo}/branches", "contents:read", async ({ host }, call) => {
    const names = await host.git(call.repo, "branch", "--format=%(refname:lstrip=2)");
    return paged(
      names.split("\n").map((name) => ({ name })),
      call,
    );
  }),
  route(
    "get",
    "/repos/{owner}/{repo}/collaborators/{username}/permission",
    "metadata:read",
    ({ roles }, { params }) => ({
      permission: roles.get(String(params.username)) ?? "read",
    }),
  ),
  route("get", "/repos/{owner}/{repo}/issues/{issue_number}/comments", "issues:read", ({ comments }, call) =>
    paged(
      comments.filter(({ repo, number }) => repo === call.repo && number === Number(call.params.issue_number)),
      call,
    ),
  ),
  route(
    "post",
    "/repos/{owner}/{repo}/issues/{issue_number}/comments",
    "issues:write",
    (state, { repo, params, json }) => {
      const [at, user] = [state.now(), { login: "robot", type: "User" }];
      const place = { repo, number: Number(params.issue_number), id: Date.parse(at) / 1000 };
      return state.comments[
        state.comments.push({ ...place, user, body: json.body, created_at: at, updated_at: at }) - 1
      ];
    },
  ),
  route("patch", "/repos/{owner}/{repo}/issues/comments/{comment_id}", "issues:write", (state, { params, json }) => {
    const comment = state.comments.find(({ id }) => id === Number(params.comment_id));
    return comment && Object.assign(comment, { body: json.body, updated_at: state.now() });
  }),
  route("get", "/repos/{owner}/{repo}/pulls/{pull_number}", "pull_requests:read", (state, { repo, params }) =>
    pullOf(state, repo, Number(params.pull_number)),
  ),
  route(
    "get",
    "/repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/comments",
    "pull_requests:read",
    ({ lineComments }, call) =>
      paged(lineComments.get(Number(call.params.review_id)) ?? [], call).map((each, id) => ({ ...each, id })),
  ),
  route("get", "/repos/{owner}/{repo}/commits/{ref}/check-runs", "checks:read", ({ checks }, call) => {
    const latest = new Map(checks.filter(({ sha }) => sha === call.params.ref).map((check) => [check.name, check]));
    const runs = [...latest.values()].map(({ id, name, conclusion }) => ({
      id,
      name,
      conclusion,
      app: { slug: "github-actions" },
    }));
    return { check_runs: paged(runs, call) };
  }),
  route("get", "/repos/{owner}/{repo}/commits/{ref}/status", "statuses:read", ({ statuses }, call) => ({
    statuses: paged(
      statuses.filter(({ sha }) => sha === call.params.ref),
      call,
    ),
  })),
];
