import { PaddockError } from "./errors.ts";
import { pastedKey } from "./pasted-key.ts";
import { isProviderName, PROVIDERS, providerName } from "./providers.ts";

interface AgentStanding {
  readonly title: string;
  readonly rule?: string | undefined;
  readonly advice?: string | undefined;
}

/** What a failed turn's reason says when the provider has answered 401. */
export const KEY_REJECTED = "It rejects the API key in its egress rule.";

/** The provider whose key an error says is missing or wrong, if it says so. Such an error names the rule in quotes. */
export function providerToBlame<Provider extends { name: string; isReady: boolean }>(
  { code, message }: { code: string; message: string },
  providers: readonly Provider[],
): Provider | undefined {
  // A login that has ended needs a sign-in, and not a key.
  if (message.includes("paddock login")) return undefined;
  const named = providers.find(({ name }) => message.includes(`egress rule "${name}"`));
  return code === "credential_refused" || (code === "missing_credential" && !named?.isReady) ? named : undefined;
}

/** The error for an agent that cannot reach a model. */
export function missingKey({ title, rule, advice = "" }: AgentStanding): PaddockError {
  const where = rule === undefined ? "" : ` that it can use in the egress rule "${rule}"`;
  return new PaddockError("missing_credential", `${title} has no key${where}. ${advice}`);
}

/** Whether it could be an error that `providerToBlame` explains. */
export function isAboutCredential(error: unknown): error is PaddockError {
  return error instanceof PaddockError && (error.code === "missing_credential" || error.code === "credential_refused");
}

/** Where a pasted key belongs: with the provider that issued it, if its beginning tells, or else where it was asked for. */
export function providerForKey(key: string, askedFor: string): string {
  const issuer = providerName.options.find((name) => PROVIDERS[name].keyPrefix.test(pastedKey(key)));
  return isProviderName(askedFor) && issuer ? issuer : askedFor;
}
