import {
  type ModelEndpoint,
  type ModelNeeds,
  PROVIDERS,
  type ProviderName,
  providerName,
  WIRE_FORMATS,
  type WireFormat,
} from "../protocol/providers.ts";
import { claims, holdsCredential, type Rule } from "./rule.ts";
import { holdsSubscription } from "./subscriptions.ts";

/** How an agent reaches its model, or what it lacks to do so. */
export interface ModelRoute {
  /** Also true for an endpoint that needs no key. */
  readonly hasCredential: boolean;
  /** The rule that serves the agent, or that would if it had a key. */
  readonly rule?: string | undefined;
  /** What to do if there is no credential. */
  readonly advice: string;
  /** Present if there is a credential. */
  readonly endpoint?: ModelEndpoint | undefined;
}

/** The models that a rule leads to. */
export interface Offer {
  readonly rule: Rule;
  readonly provider?: ProviderName;
  readonly formats: readonly [WireFormat, ...WireFormat[]];
  readonly baseUrl: string;
  readonly model: string;
  readonly isReady: boolean;
}

/**
 * Picks the rule for an agent's model calls. A model written as `<rule>/<model>` names it. Otherwise it is the rule of
 * the agent's own provider, or if that has no key, the first that is ready and speaks the best of its formats.
 */
export function routeFor(needs: ModelNeeds, model: string | undefined, carried: readonly Rule[]): ModelRoute {
  const offers = carried.map((rule) => asSeenBy(needs, rule)).flatMap(offersOf);
  const named = offers.find(({ rule }) => model?.startsWith(`${rule.name}/`));
  if (named) return routeBy(named, needs, model?.slice(named.rule.name.length + 1));

  const own = offers.find(({ provider }) => provider === needs.provider);
  const speaking = needs.formats.flatMap((format) => offers.filter(({ formats }) => formats.includes(format)));
  const ready = speaking.filter(({ isReady }) => isReady);
  const chosen = ready.find((offer) => offer === own) ?? ready[0] ?? own;
  if (chosen) return routeBy(chosen, needs, model);
  const { host, variables } = PROVIDERS[needs.provider];
  const advice = `This sandbox carries no rule for ${host}. Its egress.rules need one, such as "${needs.provider}", with a key for ${variables[0]}.`;
  return { hasCredential: false, advice };
}

function asSeenBy(needs: ModelNeeds, rule: Rule): Rule {
  if (needs.takesClaudeSubscription || !holdsSubscription(rule)) return rule;
  const unusable = `The rule "${rule.name}" holds a Claude subscription, which serves only Claude Code. This agent needs an API key.`;
  return { ...rule, unusable };
}

export function offersOf(rule: Rule): Offer[] {
  if (rule.provider) {
    const { format, basePath = WIRE_FORMATS[format].basePath, model } = rule.provider;
    const baseUrl = `https://${rule.hosts[0]}${basePath.replace(/\/+$/, "")}`;
    return [{ rule, formats: [format], baseUrl, model, isReady: !rule.unusable }];
  }
  return providerName.options.flatMap((provider) => {
    const { host, formats: all, basePath, model } = PROVIDERS[provider];
    if (!claims(rule, host)) return [];
    // A ChatGPT plan serves only the Responses API.
    const formats = provider === "openai" && rule.subscriber ? (["openai-responses"] as const) : all;
    const isReady = holdsCredential(rule) && !rule.unusable;
    return [{ rule, provider, formats, baseUrl: `https://${host}${basePath}`, model, isReady }];
  });
}

function routeBy(offer: Offer, needs: ModelNeeds, named: string | undefined): ModelRoute {
  const { rule, provider, baseUrl } = offer;
  const lacking = (advice: string): ModelRoute => ({ hasCredential: false, rule: rule.name, advice });
  const format = offer.formats.find((each) => needs.formats.includes(each));
  if (!format) {
    const titles = (formats: readonly WireFormat[]): string =>
      formats.map((each) => WIRE_FORMATS[each].title).join(" or ");
    return lacking(
      `That rule speaks ${titles(offer.formats)}, and this agent needs ${titles(needs.formats)}. Choose another agent or model.`,
    );
  }
  if (!offer.isReady) {
    const [variable] = PROVIDERS[provider ?? needs.provider].variables;
    return lacking(
      rule.unusable ??
        `This rule replaces the secret ${variable}, so store a key with PUT /v1/providers/${rule.name}/key.`,
    );
  }
  const model = named || (needs.picksOwnModel && provider === needs.provider ? undefined : offer.model);
  const endpoint = { rule: rule.name, provider, format, baseUrl, model, fetches: rule.providerFetches === true };
  return { hasCredential: true, rule: rule.name, advice: "", endpoint };
}
