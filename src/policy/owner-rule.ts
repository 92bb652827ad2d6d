import type { RuleInput } from "../protocol/api/egress.ts";
import { impliedVariables } from "./providers.ts";
import { type Rule, type RuleBook, settingsKept } from "./rule.ts";

/** An owner's rule takes the place of the deployment's rule of that name, and neither its key nor its scope. */
export function ownerRule({ credential, ...scope }: RuleInput, book: RuleBook): Rule {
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
