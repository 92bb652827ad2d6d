import type * as z from "zod";
import type { Env } from "../env.ts";
import { impliedVariables } from "../policy/providers.ts";
import { inheritedClientSettings, type Rule } from "../policy/rule.ts";
import { type Credential, ruleScope } from "../protocol/api/egress.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { validate } from "../protocol/validate.ts";

/** A request that a rule from code has matched. */
export interface EgressCall {
  /** Addressed to `target`, without the container's credential headers. It follows no redirect. */
  readonly request: Request;
  readonly target: URL;
  readonly env: Env;
  readonly sandbox: { readonly id: string; readonly owner: string };
  /** Sends `request` with this credential, and redacts the credential from the reply. */
  send(credential: Pick<Credential, "value" | "header"> & Partial<Pick<Credential, "scheme">>): Promise<Response>;
}

export interface CodeRule extends z.input<typeof ruleScope> {
  /** The variable that gets the placeholder. */
  readonly env?: string;
  /** Whether a sandbox carries it when `egress.rules` is not given. By default, as for the built-in rule that it replaces, or else false. */
  readonly byDefault?: boolean;
  handle(call: EgressCall): Response | Promise<Response>;
}

/** The built-in rules, with those from code added or put in their place. */
export function withCodeRules(builtIn: readonly Rule[], codeRules: readonly CodeRule[]): Rule[] {
  const rules = new Map(builtIn.map((rule) => [rule.name, rule]));
  for (const { env, byDefault, handle: _, ...written } of codeRules) {
    try {
      const scope = validate(ruleScope, written);
      const replaced = rules.get(scope.name);
      if (replaced?.source === "code") throw new Error("another has the same name");
      rules.set(scope.name, {
        ...scope,
        source: "code",
        byDefault: byDefault ?? replaced?.byDefault ?? false,
        clientSettings: inheritedClientSettings(replaced, scope),
        credentials: [],
        variables: env ? [env] : impliedVariables(scope),
      });
    } catch (error) {
      const message = `The deployment's Egress class has a bad rule "${written.name}": ${messageOf(error)}.`;
      throw new PaddockError("unavailable", message);
    }
  }
  return [...rules.values()];
}
