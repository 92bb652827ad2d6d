import { DEFAULT_GIT_POLICY, type GitPolicy } from "../protocol/api/egress.ts";
import type { OwnPrice } from "../protocol/api/usage.ts";
import type { ErrorCode } from "../protocol/errors.ts";
import type { ProviderName, WireFormat } from "../protocol/providers.ts";
import { hostOf, isPublicHost } from "./addresses.ts";
import { conflict } from "./carried-rules.ts";
import { gitAccess, isGuarded, isLfsBatch, mayBePush, type Remote } from "./git-access.ts";
import { type AppTokenRequest, appTokenRequestFor } from "./github-app.ts";
import { GITHUB_DOWNLOADS, isReleaseDownload } from "./github-downloads.ts";
import { GO_PROXY, goRefusal, isGoDownload } from "./go-proxy.ts";
import { asksForNpmAccount, isNpmAudit } from "./npm-requests.ts";
import { hidesParentSegment, matchesGlob, matchesHost } from "./patterns.ts";
import { formatOfCall, isFreeCall, providerAt, reachesProvider, withPlainQuery } from "./providers.ts";
import { claims, holdsCredential, type Rule, type RuleCredential, targetOf } from "./rule.ts";

/** The facts about a sandbox on which its requests are decided. */
export interface Policy {
  readonly rules: readonly Rule[];
  readonly allow: readonly string[];
  readonly remotes: readonly Remote[];
  /** Where the sandbox has, or once had, a checkout. */
  readonly checkoutHosts: readonly string[];
  /** The Go modules that the starting commits of its checkouts name. */
  readonly goModules: readonly string[];
  /** The sandbox has a budget, or its owner a `monthlyUsd`. */
  readonly hasBudget?: boolean;
}

/** A request of the container's, as far as the decision depends on it. */
export interface Attempt {
  readonly method: string;
  readonly url: string;
  readonly upgrade: boolean;
}

/** The decision to let a request out, with all that is needed to send it. */
export interface Permit {
  readonly decision: "allowed";
  readonly rule?: string | undefined;
  /** The URL that it is really sent to. */
  readonly target: string;
  /** Where present, even empty, they replace the container's own. */
  readonly credentials?: readonly RuleCredential[] | undefined;
  /** The token to mint for it from the GitHub App, as it leaves. */
  readonly appToken?: AppTokenRequest | undefined;
  /** Its rule is written as code, and that rule's `handle` sends it. */
  readonly sentByCode?: boolean;
  /** It is a push, whose ref updates must pass this. */
  readonly push?: GitPolicy | undefined;
  /** It asks Git LFS for objects, and its body must show that it only downloads. */
  readonly lfsBatch?: boolean;
  /** The git guard held the token back. */
  readonly anonymous?: boolean;
  /** What to say if the upstream wants the Worker secret that this owner has no grant for. */
  readonly grantAdvice?: string | undefined;
  /** Present if it goes to a model provider, and may cost something. */
  readonly metered?: Metering | undefined;
  /** With `metered`: the prices that the owner has set. */
  readonly prices?: readonly OwnPrice[];
  /** The provider may be told to connect to other hosts. */
  readonly providerFetches?: boolean | undefined;
}

interface Metering {
  /** Absent for an endpoint that a rule declares. */
  readonly provider?: ProviderName | undefined;
  /** Absent if the reply will state no usage. */
  readonly format?: WireFormat | undefined;
  /** Some budget bounds the sandbox, so a call that would hide its usage is refused. */
  readonly hasBudget?: boolean;
}

export interface Denial {
  readonly decision: "denied";
  readonly rule?: string | undefined;
  readonly code: ErrorCode;
  readonly reason: string;
}

/** The whole policy, as a pure function. */
export function decide(policy: Policy, attempt: Attempt): Permit | Denial {
  const url = new URL(attempt.url);
  const host = hostOf(url);
  const [rule, second] = policy.rules.filter((each) => claims(each, host));
  if (rule && second) return deny(conflict(rule, second, `the host ${host}`).message);
  if (url.port !== "") return deny(`This sandbox may not reach ${url.host}: only ports 80 and 443 lead out.`);
  if (!rule?.upstream && rule?.source !== "code" && !isPublicHost(host)) {
    return deny(
      `This sandbox may not reach ${host}, which is not on the public internet. It needs an egress rule with an upstream.`,
    );
  }
  const goRule = isGoDownload(attempt.method, url) && policy.rules.find((each) => claims(each, GO_PROXY));
  if (goRule && !rule) return { ...direct(url), rule: goRule.name, credentials: [] };
  const releases =
    isReleaseDownload(attempt.method, url) && policy.rules.find(({ name }) => name === GITHUB_DOWNLOADS.name);
  if (releases && !rule) return { ...permitOf(releases, url), credentials: [], sentByCode: false };
  const verdict = rule ? byRule(rule, attempt.method, url, policy) : byAllowList(policy.allow, url);
  const goDenial = verdict.decision === "allowed" && goRefusal(url, policy);
  if (goDenial) return { ...deny(goDenial.reason, goDenial.code), rule: rule?.name };
  const toModel = verdict.decision === "allowed" && reachesProvider(host, rule);
  return { ...(toModel ? asModelCall(verdict, rule, attempt, url, policy.hasBudget) : verdict), rule: rule?.name };
}

/** Decides a request of the Worker's own to a git host's API, which the git guard does not hold back. */
export function decideOwn(rules: readonly Rule[], checkoutHosts: readonly string[], url: URL): Permit | Denial {
  const host = hostOf(url);
  const guarded = rules.filter((each) => isGuarded(each, checkoutHosts));
  const ruleFor = (name: string): Rule | undefined => guarded.find((each) => claims(each, name));
  const rule = ruleFor(host) ?? ruleFor(host.replace(/^api\./, ""));
  if (rule && holdsCredential(rule)) return permitOf(rule, url);
  const advice = `Set the Worker secret GITHUB_TOKEN or store a token with PUT /v1/egress-rules/${rule?.name ?? "github"}, and have the sandbox carry that rule.`;
  return deny(
    `This sandbox has no token for ${host}. ${rule?.unusable ?? rule?.grantAdvice ?? advice}`,
    "missing_credential",
  );
}

/** What a rule does with a request that it takes. */
function permitOf(rule: Rule, url: URL): Permit {
  return {
    decision: "allowed",
    rule: rule.name,
    target: targetOf(rule, url),
    credentials: holdsCredential(rule) ? rule.credentials : undefined,
    appToken: rule.app && appTokenRequestFor(rule.app, url),
    sentByCode: rule.source === "code",
    grantAdvice: rule.grantAdvice,
    providerFetches: rule.providerFetches,
  };
}

export function deny(reason: string, code: ErrorCode = "egress_denied"): Denial {
  return { decision: "denied", code, reason };
}

/** Sends a request to its own host, with no credential. Always over HTTPS: anyone can point a name at a private address, so a certificate must prove the name. */
function direct(url: URL): Permit {
  return { decision: "allowed", target: `https://${hostOf(url)}${url.pathname}${url.search}` };
}

function byAllowList(allow: readonly string[], url: URL): Permit | Denial {
  const host = hostOf(url);
  if (allow.some((pattern) => matchesHost(pattern, host))) return direct(url);
  return deny(
    `This sandbox may not reach ${host}. Add the host to its egress.allow, or a rule for it to its egress.rules.`,
  );
}

function byRule(rule: Rule, method: string, url: URL, { remotes, checkoutHosts }: Policy): Permit | Denial {
  const narrowed = (to: string): Denial =>
    deny(
      `The egress rule "${rule.name}" allows ${to} on ${hostOf(url)}. PUT /v1/egress-rules/${rule.name} replaces it.`,
    );
  const countsAs = isNpmAudit(rule, method, url) ? [method, "GET"] : [method];
  if (rule.methods && !rule.methods.some((each) => countsAs.includes(each))) {
    return narrowed(`only ${rule.methods.join(", ")}`);
  }
  if (rule.paths && !rule.paths.some((pattern) => matchesGlob(pattern, url.pathname))) {
    return narrowed(`only the paths ${rule.paths.join(", ")}`);
  }
  if (hidesParentSegment(url.pathname)) return deny(`A path on ${hostOf(url)} may not hold an encoded "..".`);
  if (method === "TRACE") return deny(`TRACE is not sent to ${hostOf(url)}, as its reply repeats the credential.`);
  if (asksForNpmAccount(rule, url)) return deny(`This sandbox may not read the account behind ${hostOf(url)}'s token.`);
  if (rule.login?.reason) return deny(rule.login.reason, "missing_credential");
  if (rule.unusable) return deny(`The egress rule "${rule.name}" for ${hostOf(url)} has no key. ${rule.unusable}`);

  const withCredentials = permitOf(rule, url);
  const permit = url.pathname.startsWith(rule.credentialPrefix ?? "/")
    ? withCredentials
    : { ...withCredentials, credentials: [] };
  if (!isGuarded(rule, checkoutHosts)) {
    if (!permit.credentials || !mayBePush(method, url)) return permit;
    return deny(`This sandbox may push only to its own checkouts, and has none from ${hostOf(url)}.`);
  }
  const access = gitAccess(method, url, remotes);
  if (access.kind === "refused") return deny(access.reason);
  const lfsBatch = isLfsBatch(method, url);
  if (access.kind === "anonymous")
    return {
      ...permit,
      lfsBatch,
      credentials: [],
      appToken: undefined,
      sentByCode: false,
      anonymous: true,
      grantAdvice: undefined,
    };
  return { ...permit, lfsBatch, push: access.kind === "push" ? (rule.git ?? DEFAULT_GIT_POLICY) : undefined };
}

/** Puts a request to a model provider under the meter, or refuses one that the meter could not read. */
function asModelCall(
  permit: Permit,
  rule: Rule | undefined,
  { method, upgrade }: Attempt,
  url: URL,
  hasBudget = false,
): Permit | Denial {
  if (upgrade) return deny(`Tokens cannot be metered on a WebSocket. Call ${hostOf(url)} over HTTP.`, "unsupported");
  const provider = providerAt(hostOf(url), rule);
  const target = provider === "google" ? withPlainQuery(permit.target) : permit.target;
  if (method === "GET" || method === "HEAD") return { ...permit, target };
  const format = formatOfCall(url.pathname);
  if (hasBudget && !format && !isFreeCall(url.pathname)) {
    return deny(
      `A sandbox with a budget may make only those calls to ${hostOf(url)} whose replies state their usage. That holds under a monthlyUsd too. Its owner can lift the budget with budget: null.`,
    );
  }
  return { ...permit, target, metered: { provider, format, hasBudget } };
}
