import type { RuleInput } from "../protocol/api/egress.ts";
import { unquoted } from "../protocol/pasted-key.ts";
import { isProviderName, PROVIDERS } from "../protocol/providers.ts";
import { whereAnthropicWantsIt } from "./anthropic-keys.ts";
import { impliedVariables, reachesProvider } from "./providers.ts";
import { claims, inheritedClientSettings, type Rule, type RuleBook } from "./rule.ts";

/** An owner's rule takes the place of the deployment's rule of that name. It inherits neither its key nor its scope. */
export function ownerRule({ credential: given, ...scope }: RuleInput, book: RuleBook): Rule {
  const isForAnthropic = scope.name === "anthropic" || claims(scope, PROVIDERS.anthropic.host);
  const leadsToModel = scope.hosts.some((host) => reachesProvider(host, scope));
  const value = given?.value && leadsToModel ? unquoted(given.value) : given?.value;
  const credential =
    given && value && isForAnthropic ? whereAnthropicWantsIt({ ...given, value }, scope.upstream) : given;
  const replaced = book.get(scope.name);
  // A rule that only shares a provider's name must not hand its key to every sandbox.
  const standsIn = replaced?.byDefault === true && (leadsToModel || !isProviderName(scope.name));
  return {
    ...scope,
    source: "owner",
    byDefault: standsIn || scope.provider !== undefined,
    upstreamPrefix: scope.upstream && scope.upstream === replaced?.upstream ? replaced.upstreamPrefix : undefined,
    clientSettings: inheritedClientSettings(replaced, scope),
    credentials: credential && value !== undefined ? [{ ...credential, value }] : [],
    variables: credential ? (credential.env ? [credential.env] : impliedVariables(scope)) : [],
  };
}
