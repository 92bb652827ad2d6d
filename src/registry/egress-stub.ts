import type { Rule } from "../policy/rule.ts";
import type { ErrorBody } from "../protocol/errors.ts";

/** What the rest of the Worker asks of the `Egress` entrypoint. */
interface EgressStub {
  deploymentRules(): Promise<Rule[]>;
  sendOwn(request: Request): Promise<Response | ErrorBody>;
}

/** The deployment's own `Egress` class, as only it knows which rules it adds. */
export function egressOf(exports: unknown, sandbox?: { owner: string; sandboxId: string }): EgressStub {
  return (exports as { Egress(options: { props: object }): EgressStub }).Egress({ props: sandbox ?? {} });
}
