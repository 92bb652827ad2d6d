import type { RuleInput } from "../protocol/api/egress.ts";
import { impliedVariables, PROVIDERS, placedByKind } from "./providers.ts";
import { claims, type Rule, type RuleBook, settingsKept } from "./rule.ts";

/** An owner's rule takes the place of the deployment's rule of that name. It inherits neither its key nor its scope. */
export function ownerRule({ credential: given, ...scope }: RuleInput, book: RuleBook): Rule {
  const isForAnthropic = scope.name === "anthropic" || claims(scope, PROVIDERS.anthropic.host);
  const value = given?.value;
  const credential = given && value && isForAnthropic ? placedByKind({ ...given, value }, scope.upstream) : given;
  const replaced = book.get(scope.name);
  return {
    ...scope,
    source: "owner",
    byDefault: replaced?.byDefault ?? false,
    clientSettings: settingsKept(replaced, scope),
    credentials: credential?.value === undefined ? [] : [{ ...credential, value: credential.value }],
    variables: credential ? (credential.env ? [credential.env] : impliedVariables(scope)) : [],
  };
}
