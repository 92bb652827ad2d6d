import { fullyDecoded } from "./patterns.ts";
import type { Rule } from "./rule.ts";

const AUDIT = /\/-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;
/** An account's tokens and profile, and the page on which an Artifactory repeats the caller's credential. */
const ACCOUNT = /\/-\/(npm\/v1\/(tokens|user)|user)(\/|$)|\/api\/npm\/([^/]+\/auth\/(?!-\/)|auth$)/i;

/** An audit is a POST, but only reads: it sends the versions in use, and gets their known flaws. */
export function isNpmAudit(rule: Rule, method: string, { pathname }: URL): boolean {
  return (rule.name === "npm" || rule.name === "yarn") && method === "POST" && AUDIT.test(pathname);
}

/** Whether the reply could hand the registry's token, or another one, to the container. */
export function asksForNpmAccount(rule: Rule, { pathname }: URL): boolean {
  return (
    rule.name === "npm" && rule.credentials.length > 0 && ACCOUNT.test(fullyDecoded(pathname).replaceAll(/\/+/g, "/"))
  );
}
