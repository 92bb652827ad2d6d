import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { RuleInput } from "../../src/protocol/api/egress.ts";
import { type PullRequest, servePullRequests } from "./pull-requests.ts";
import { type Handler, type SeenRequest, startUpstream, type Upstream } from "./upstream.ts";

type Files = Record<string, string | Buffer>;

export interface GitHost extends Upstream {
  readonly token: string;
  /** Those opened through its API, oldest first. */
  readonly pullRequests: PullRequest[];
  /** Makes a repository with one commit on `main`, and returns it. A `public` one can be fetched by anyone. */
  create(name: string, files?: Files, options?: { public?: boolean }): Promise<string>;
  /** Commits on a branch, pushes it with all tags, and returns the commit. */
  commit(name: string, files: Files, options?: { branch?: string; message?: string }): Promise<string>;
  /** Runs git in the repository that is served. */
  git(name: string, ...args: string[]): Promise<string>;
  /** Runs git in the work tree that `commit` uses, as to stage a submodule for it. */
  gitInTree(name: string, ...args: string[]): Promise<string>;
  /** From now on the API redirects from the old name, as GitHub's does. Git is served there still, or redirected too. */
  rename(name: string, to: string, git: "served" | "redirected"): Promise<void>;
  /** Answers the next request whose URL matches as GitHub does at a rate limit. */
  limitRate(url: RegExp, status: 403 | 429, headers: Record<string, string>): void;
  /** An egress rule that leads here. */
  rule(name?: string, hosts?: string[]): RuleInput;
}

const IDENTITY = { NAME: "Test", EMAIL: "test@example.test" };

/**
 * A real `git http-backend` on loopback that demands `token`. Requests that are not git's go to
 * `api(request, response)`, or else to a copy of GitHub's API for pull requests. Repositories are named `owner/repo`.
 */
export async function startGitHost({
  token = "made-up-git-token",
  site = "https://github.test",
  api,
}: {
  token?: string;
  /** Where the links to its pull requests lead. */
  site?: string;
  api?: Handler;
} = {}): Promise<GitHost> {
  const root = await mkdtemp(join(tmpdir(), "paddock-git-"));
  const open = new Set<string>();
  const renames: { from: string; to: string; git: string }[] = [];
  const rateLimits: { url: RegExp; status: number; headers: Record<string, string> }[] = [];
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  for (const [field, value] of Object.entries(IDENTITY)) {
    Object.assign(env, { [`GIT_AUTHOR_${field}`]: value, [`GIT_COMMITTER_${field}`]: value });
  }
  const bare = (name: string): string => join(root, "bare", `${name}.git`);
  const tree = (name: string): string => join(root, "trees", name);
  const run = async (cwd: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)("git", args, { cwd, env })).stdout.trimEnd();

  const pullRequests: PullRequest[] = [];
  const branches = async (name: string): Promise<string[] | undefined> =>
    existsSync(bare(name)) ? (await run(bare(name), "branch", "--format=%(refname:lstrip=2)")).split("\n") : undefined;

  async function serveGit(request: SeenRequest, response: ServerResponse, name: string, path = ""): Promise<unknown> {
    const { authorization = "", "content-encoding": encoding, "git-protocol": protocol } = request.headers;
    const [scheme, given = ""] = authorization.split(" ");
    const password = scheme === "Basic" ? atob(given).split(":").at(-1) : given;
    if (password !== token && !(open.has(name) && !authorization && !request.url.includes("receive-pack"))) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end("A valid token is needed.\n");
    }
    const backend = promisify(execFile)("git", ["http-backend"], {
      encoding: "buffer",
      maxBuffer: Number.POSITIVE_INFINITY,
      env: {
        ...env,
        GIT_PROJECT_ROOT: join(root, "bare"),
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "test",
        REQUEST_METHOD: request.method,
        PATH_INFO: `/${name}.git/${path}`,
        QUERY_STRING: request.url.split("?")[1] ?? "",
        CONTENT_TYPE: request.headers["content-type"] ?? "",
        ...(encoding && { HTTP_CONTENT_ENCODING: encoding }),
        ...(protocol && { GIT_PROTOCOL: String(protocol) }),
      },
    });
    // The backend may answer without reading, and it says in its output when it fails.
    backend.child.stdin?.on("error", () => {}).end(request.body);
    const { stdout } = await backend.catch((failure: { stdout: Buffer }) => failure);
    const split = stdout.indexOf("\r\n\r\n");
    const lines = stdout.toString("latin1", 0, split).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    return response.writeHead(Number.parseInt(Status, 10), headers).end(stdout.subarray(split + 4));
  }

  function serveRename({ method, url }: SeenRequest, response: ServerResponse): ServerResponse | undefined {
    for (const [number, { from, to, git }] of renames.entries()) {
      const redirect = (location: string): ServerResponse =>
        response.writeHead(method === "GET" ? 301 : 307, { location }).end();
      if (git === "redirected" && url.startsWith(`/${from}.git/`)) return redirect(url.replace(from, to));
      if (url.startsWith(`/repos/${from}/`)) return redirect(url.replace(`/repos/${from}`, `/repositories/${number}`));
      if (url === `/repositories/${number}`) return response.end(JSON.stringify({ full_name: to }));
    }
    return undefined;
  }

  const upstream = await startUpstream((request, response) => {
    const limited = rateLimits.findIndex(({ url }) => url.test(request.url));
    const [limit] = limited < 0 ? [] : rateLimits.splice(limited, 1);
    if (limit) return response.writeHead(limit.status, limit.headers).end('{"message":"API rate limit exceeded"}');
    if (serveRename(request, response)) return undefined;
    const [, name, path] = /^\/(.+?)(?:\.git)?\/(info\/refs|git-\w+-pack)(\?|$)/.exec(request.url) ?? [];
    if (name) return serveGit(request, response, renames.find(({ from }) => from === name)?.to ?? name, path);
    return api ? api(request, response) : servePullRequests({ token, site, pullRequests, branches }, request, response);
  });

  async function commit(
    name: string,
    files: Files,
    { branch = "main", message = "Change files" } = {},
  ): Promise<string> {
    const exists = await run(tree(name), "branch", "--list", branch);
    await run(tree(name), "checkout", ...(exists ? [] : ["-B"]), branch);
    for (const [path, contents] of Object.entries(files)) {
      await mkdir(dirname(join(tree(name), path)), { recursive: true });
      await writeFile(join(tree(name), path), contents);
      await run(tree(name), "add", "--force", path);
    }
    await run(tree(name), "commit", "--allow-empty", "--message", message);
    await run(tree(name), "push", "--tags", bare(name), branch);
    return run(tree(name), "rev-parse", "HEAD");
  }

  return {
    ...upstream,
    token,
    pullRequests,
    commit,
    async create(name, files = { "README.md": "# Test\n" }, options = {}) {
      await run(root, "init", "--bare", "--initial-branch=main", bare(name));
      await run(root, "init", "--initial-branch=main", tree(name));
      if (options.public) open.add(name);
      return commit(name, files, { message: "Start" });
    },
    async rename(from, to, git) {
      for (const place of [bare, tree]) await rename(place(from), place(to));
      if (open.delete(from)) open.add(to);
      renames.push({ from, to, git });
    },
    limitRate: (url, status, headers) => void rateLimits.push({ url, status, headers }),
    git: (name, ...args) => run(bare(name), ...args),
    gitInTree: (name, ...args) => run(tree(name), ...args),
    rule: (name = "github", hosts = ["github.com", "api.github.com"]) => ({
      name,
      hosts,
      upstream: upstream.url,
      credential: { value: token, header: "authorization", scheme: "basic" },
    }),
    async close() {
      upstream.close();
      await rm(root, { recursive: true });
    },
  };
}
