import { hostOf } from "./addresses.ts";
import { apiRoot, gitHubHost } from "./github-site.ts";
import { type GitHubApp, type RuleBook, targetOf } from "./rule.ts";

/** Which token to mint from the app for one request: it is good for one repository and one use. */
export interface AppTokenRequest {
  readonly app: GitHubApp;
  /** `owner/repo`. */
  readonly repo: string;
  readonly use: "fetch" | "push" | "api";
}

/** Gives the `github` rule an app, whose tokens are used wherever it is installed. */
export function withApp(book: RuleBook, key: Pick<GitHubApp, "id" | "privateKey">): RuleBook {
  const rule = book.get("github");
  if (!rule || rule.source === "code") return book;
  const host = gitHubHost(book);
  const root = targetOf(rule, new URL(apiRoot(host))).replace(/\/$/, "");
  return new Map(book).set(rule.name, { ...rule, grantAdvice: undefined, app: { ...key, host, root } });
}

/** Undefined unless the request is git's, or the API's, and about one repository of the app's GitHub. */
export function appTokenRequestFor(app: GitHubApp, url: URL): AppTokenRequest | undefined {
  const address = `https://${hostOf(url)}${url.pathname}${url.search}`;
  const after = (start: string): string => (address.startsWith(start) ? address.slice(start.length) : "");
  const [asked] = /^[\w-]+\/[\w.-]+/.exec(after(`${apiRoot(app.host)}/repos/`)) ?? [];
  if (asked) return { app, repo: asked, use: "api" };
  const git = /^([\w-]+\/[\w.-]+?)(?:\.git)?\/(?:info\/refs\?service=)?git-(upload|receive)-pack$/;
  const [, repo, service] = git.exec(after(`https://${app.host}/`)) ?? [];
  return repo ? { app, repo, use: service === "receive" ? "push" : "fetch" } : undefined;
}
