import { claims, type RuleBook } from "./rule.ts";

export const GITHUB = "github.com";

/** The host of an owner's GitHub: github.com, unless its `github` rule serves a GitHub Enterprise instead. */
export function gitHubHost(book: RuleBook): string {
  const rule = book.get("github");
  if (!rule || claims(rule, GITHUB)) return GITHUB;
  return rule.hosts.find((host) => !/^(\*|api|codeload)\./.test(host)) ?? GITHUB;
}

export function isOnGitHub(repository: string, book: RuleBook): boolean {
  return [GITHUB, gitHubHost(book)].includes(new URL(repository).hostname);
}

/** GitHub's own cloud has a host for its API. An Enterprise Server has a path. */
export function apiRoot(host: string): string {
  return host === GITHUB || host.endsWith(".ghe.com") ? `https://api.${host}` : `https://${host}/api/v3`;
}
