import type { RuleInput } from "../protocol/api/egress.ts";
import type { EndpointInput } from "../protocol/api/providers.ts";
import { WIRE_FORMATS } from "../protocol/providers.ts";
import { hostOf, isPublicHost } from "./addresses.ts";
import { GATEWAY_TOKEN } from "./built-in-rules.ts";
import type { Offer } from "./model-route.ts";
import type { Rule } from "./rule.ts";

/** The rule for a gateway or a model server. It opens only the paths that agents need, as such a server has others. */
export function endpointRule(
  { name, url: given, format, model, key }: EndpointInput,
  old: Rule | undefined,
): RuleInput {
  const url = new URL(given);
  const { callPath, basePath: usualBase, keyPlace } = WIRE_FORMATS[format];
  // People give the server's address, the base URL or the call's own URL.
  const path = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|messages|responses)$/, "");
  // Anthropic's clients add the version themselves, so its gateways state their URLs without it.
  const lacksBase = path === "" || (format === "anthropic-messages" && !path.endsWith(usualBase));
  const basePath = lacksBase ? `${path}${usualBase}` : path;
  // A container reaches only ports 80 and 443, and has a loopback of its own.
  const isReachable = url.port === "" && isPublicHost(hostOf(url));
  const upstream = isReachable ? undefined : url.origin;
  const host = isReachable ? hostOf(url) : `${name.replaceAll(/[^a-z\d]/g, "-")}.models.paddock.internal`;
  // A key is kept only for the server that it was given for.
  const isSameServer = old?.source === "owner" && old.upstream === upstream && old.hosts.join() === host;
  const [kept] = isSameServer ? old.credentials : [];
  // With no value, the stored one stays as it is, and so stays a login or the same person's subscription.
  const keptPlace = kept?.login ? { header: kept.header, scheme: kept.scheme, env: kept.env } : kept && keyPlace;
  return {
    name,
    hosts: [host],
    methods: ["GET", "POST"],
    paths: [callPath, `${callPath}/count_tokens`, "/models", "/models/*"].map((each) => `${basePath}${each}`),
    upstream,
    provider: { format, basePath, model },
    credential: key === undefined ? keptPlace : { ...keyPlace, value: key },
  };
}

/** A provider's rule with a new key, and otherwise as it is. */
export function ruleWithKey({ rule, formats }: Offer, value: string): RuleInput {
  const { name, hosts, methods, paths, provider, providerFetches, credentials } = rule;
  const [own] = rule.source === "owner" && !rule.login && !rule.subscriber ? credentials : [];
  // A gateway that wants the Worker's token would refuse a rule that lacks it.
  const needsToken = rule.source === "built-in" && credentials.some(({ header }) => header === GATEWAY_TOKEN.header);
  const upstream = needsToken ? undefined : rule.upstream;
  const credential = { ...(own ?? WIRE_FORMATS[formats[0]].keyPlace), value };
  return { name, hosts, methods, paths, upstream, provider, providerFetches, credential };
}
