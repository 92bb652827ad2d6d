import { hostOf } from "./addresses.ts";
import { GITHUB } from "./github-site.ts";
import { fullyDecoded } from "./patterns.ts";
import { claims, holdsCredential, type Rule } from "./rule.ts";

/** A repository of the sandbox's own: an https URL without `.git`. */
export interface Remote {
  readonly url: string;
  readonly push: boolean;
}

export type GitAccess =
  /** `push` is the request that carries ref updates, which the guard must read. */
  { readonly kind: "anonymous" | "token" | "push" } | { readonly kind: "refused"; readonly reason: string };

/** Strict, as a host could route a looser path to another of its endpoints, which nothing would inspect. */
const LFS_BATCH = /^((?:\/[\w.~-]+)+\.git)\/info\/lfs\/objects\/batch$/;
/** Gitea and GitLab serve the objects themselves. */
const LFS_OBJECT = /^((?:\/[\w.~-]+)+\.git)\/(?:info\/lfs|gitlab-lfs)\/objects\/[\da-f]{64}$/;

export function isGitRule(rule: Rule): boolean {
  return rule.git !== undefined || rule.name === "github" || claims(rule, GITHUB);
}

export function servesRemote(rule: Rule, remotes: readonly Remote[]): boolean {
  return remotes.some(({ url }) => claims(rule, hostOf(new URL(url))));
}

/** A credential for the host of a checkout, present or past, is guarded whether or not its rule asks. */
export function isGuarded(rule: Rule, checkoutHosts: readonly string[]): boolean {
  return isGitRule(rule) || (holdsCredential(rule) && checkoutHosts.some((host) => claims(rule, host)));
}

/** Whether a host could take it for part of a push, however it is spelled. */
export function mayBePush(method: string, { pathname, search }: URL): boolean {
  const text = method === "GET" || method === "HEAD" ? pathname.endsWith("/info/refs") && search : pathname;
  return /git-receive-pack/i.test(fullyDecoded(text || ""));
}

export function isLfsBatch(method: string, { pathname, search }: URL): boolean {
  return method === "POST" && LFS_BATCH.test(pathname + search);
}

/** Only the requests of smart HTTP and of an LFS download, spelled exactly as git spells them, can get the token. */
export function gitAccess(method: string, url: URL, remotes: readonly Remote[]): GitAccess {
  const endpoint = method === "GET" ? /^([^?]+)\/info\/refs\?service=git-(\w+)-pack$/ : /^([^?]+)\/git-(\w+)-pack$/;
  const asked = method === "GET" || method === "POST" ? url.pathname + url.search : "";
  const lfs = (method === "GET" ? LFS_OBJECT : LFS_BATCH).exec(asked);
  const [, path = "", service] = lfs ?? endpoint.exec(asked) ?? [];
  const repository = `${hostOf(url)}${path.replace(/\.git$/, "")}`;
  const own = remotes.filter((remote) => isSameRepository(new URL(remote.url), repository));

  if (lfs || service === "upload") return { kind: own.length > 0 ? "token" : "anonymous" };
  if (service === "receive") {
    if (own.some(({ push }) => push)) return { kind: method === "POST" ? "push" : "token" };
    return {
      kind: "refused",
      reason: `This sandbox may push only to its own checkouts, and ${repository} is not one.`,
    };
  }
  if (method === "GET" || method === "HEAD") return { kind: "anonymous" };
  const reason = `From inside a sandbox, ${hostOf(url)} takes only reads and git pushes. Open a pull request through Paddock's API.`;
  return { kind: "refused", reason };
}

/** Whether a request that carries ref updates goes to this remote. */
export function isPushTo(request: string, remote: string): boolean {
  return gitAccess("POST", new URL(request), [{ url: remote, push: true }]).kind === "push";
}

function isSameRepository(remote: URL, repository: string): boolean {
  const name = `${hostOf(remote)}${remote.pathname}`;
  // On another host, two names that differ in case may be two repositories.
  return hostOf(remote) === GITHUB ? name.toLowerCase() === repository.toLowerCase() : name === repository;
}
