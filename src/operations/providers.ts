import { checkKey } from "../egress/key-check.ts";
import { checkDestination } from "../policy/destinations.ts";
import { type Offer, offersOf } from "../policy/model-route.ts";
import { ownerRule } from "../policy/owner-rule.ts";
import { endpointRule, ruleWithKey } from "../policy/provider-rules.ts";
import { type Rule, type RuleBook, targetOf } from "../policy/rule.ts";
import type { RuleInput } from "../protocol/api/egress.ts";
import type { ProviderStatus, providerRoutes, StoredProvider } from "../protocol/api/providers.ts";
import { PaddockError } from "../protocol/errors.ts";
import { providerForKey } from "../protocol/key-trouble.ts";
import { PROVIDERS } from "../protocol/providers.ts";
import { ruleBookOf, storeRule } from "./egress.ts";
import type { Context, Operations } from "./operation.ts";

export const providerOperations: Operations<typeof providerRoutes> = {
  listProviders: {
    scope: "owner",
    role: "viewer",
    handle: async (context) => ({ items: offersIn(await ruleBookOf(context)).map(describe) }),
    forReadOnly: ({ items }) => ({ items: items.map((each) => ({ ...each, url: new URL(each.url).origin })) }),
  },
  putProvider: {
    scope: "owner",
    role: "admin",
    trail: ({ name, url, key }) => `Set provider ${name} at ${new URL(url).origin}${key ? ", with a new key" : ""}`,
    async handle(context, input) {
      checkDestination("url", input.url, context.principal.admin);
      const book = await ruleBookOf(context);
      const old = book.get(input.name);
      if (old && !old.provider) {
        throw new PaddockError("conflict", `name: there is another egress rule "${old.name}". Choose another name.`);
      }
      return store(context, endpointRule(input, old), book);
    },
  },
  putProviderKey: {
    scope: "owner",
    role: "admin",
    trail: ({ name }) => `Set the key of provider ${name}`,
    async handle(context, { name, key }) {
      const book = await ruleBookOf(context);
      const offer = offerNamed(name, book);
      // The check would hand it to a company that did not issue it. A gateway may take any provider's key.
      const issuer = offer.rule.upstream || offer.rule.provider ? name : providerForKey(key, name);
      if (issuer !== name) {
        const advice = `Store it with \`paddock providers key ${issuer}\`. It was sent nowhere.`;
        throw new PaddockError("invalid_argument", `key: is one of ${issuer}'s, and not of ${name}'s. ${advice}`);
      }
      return store(context, ruleWithKey(offer, key), book);
    },
  },
};

/** Throws if the provider behind one of these rules rejects its key. */
export async function requireAcceptedKeys(rules: readonly Rule[]): Promise<void> {
  await Promise.all(rules.flatMap(offersOf).map((offer) => isAccepted(offer, "It may be mistyped, or revoked.")));
}

async function store(context: Context, input: RuleInput, book: RuleBook): Promise<StoredProvider> {
  const { name, credential: given } = input;
  const [kept] = (given && given.value === undefined && book.get(name)?.credentials) || [];
  const checked = ownerRule({ ...input, credential: given && { value: kept?.value, ...given } }, book);
  const offer = offerNamed(name, new Map(book).set(name, checked));
  // A login's token is fetched only for a sandbox's call.
  const keyAccepted = !kept?.login && (await isAccepted(offer, "Nothing was stored."));
  await storeRule(context, input, book);
  return { ...describe(offerNamed(name, await ruleBookOf(context))), keyAccepted };
}

async function isAccepted(offer: Offer, advice: string): Promise<boolean> {
  const answer = await checkKey(offer);
  if (answer !== "rejected") return answer === "accepted";
  const { title, name } = describe(offer);
  throw new PaddockError("credential_refused", `${title} rejects the API key for the egress rule "${name}". ${advice}`);
}

function offersIn(book: RuleBook): Offer[] {
  return [...book.values()].flatMap(offersOf);
}

function offerNamed(name: string, book: RuleBook): Offer {
  const offers = offersIn(book);
  const offer = offers.find(({ rule }) => rule.name === name);
  if (offer) return offer;
  const names = offers.map(({ rule }) => rule.name).join(", ");
  throw new PaddockError("not_found", `There is no provider "${name}". There are: ${names}.`);
}

function describe({ rule, provider, formats, baseUrl, model, isReady }: Offer): ProviderStatus {
  const { title = rule.name, keysUrl } = provider ? PROVIDERS[provider] : {};
  const { name, login, subscriber } = rule;
  return { name, title, formats, url: targetOf(rule, new URL(baseUrl)), model, isReady, login, subscriber, keysUrl };
}
