import { WorkerEntrypoint } from "cloudflare:workers";
import type { Env } from "../env.ts";
import { builtInRules } from "../policy/built-in-rules.ts";
import type { Permit } from "../policy/decide.ts";
import type { Rule } from "../policy/rule.ts";
import type { ErrorBody } from "../protocol/errors.ts";
import { registryOf } from "../registry/registry.ts";
import { sandboxOf } from "../sandbox/sandbox.ts";
import { usageOf } from "../usage/usage.ts";
import { answerAdditions, asksForAdditions } from "./additions.ts";
import { type CodeRule, withCodeRules } from "./code-rules.ts";
import { Exchange } from "./exchange.ts";
import { send, sendAsPermitted } from "./forward.ts";
import { sendWithLogin } from "./login.ts";
import { sendOwnRequest } from "./own-request.ts";
import type { Sender } from "./request-record.ts";

/**
 * Receives every request that a container makes. A deployment adds rules from code by exporting a
 * subclass under the same name.
 *
 * @example
 * export class Egress extends PaddockEgress {
 *   override readonly rules: CodeRule[] = [{
 *     name: "tickets",
 *     hosts: ["tickets.example.com"],
 *     handle: async ({ env, sandbox, send }) => send({ header: "x-api-key", value: await keyFor(env, sandbox.owner) }),
 *   }];
 * }
 */
export class Egress extends WorkerEntrypoint<Env, { owner: string; sandboxId: string }> {
  readonly rules: readonly CodeRule[] = [];

  override fetch(request: Request): Promise<Response> {
    const sandbox = sandboxOf(this.env, this.ctx.props.sandboxId);
    if (asksForAdditions(request))
      return answerAdditions(request, (asked) => sandbox.environment.add(asked, { passive: true }));
    return new Exchange({
      request,
      ...this.#sender(),
      waitUntil: (work) => this.ctx.waitUntil(work),
      accounts: () => ({ sandbox: sandbox.spending, owner: usageOf(this.env, this.ctx.props.owner).account }),
      judgePush: (attempt) => sandbox.repository.judgePush(attempt),
      deliver: (leaving, permit) => this.#deliver(leaving, permit),
    }).reply();
  }

  // A container can reach only `fetch`. The methods below are for the rest of the Worker.

  deploymentRules(): Rule[] {
    return withCodeRules(builtInRules(this.env), this.rules);
  }

  sendOwn(request: Request): Promise<Response | ErrorBody> {
    return sendOwnRequest(request, this.#sender(), (leaving, permit) => this.#deliver(leaving, permit));
  }

  #sender(): Sender {
    const { sandboxId } = this.ctx.props;
    return { sandboxId, egress: sandboxOf(this.env, sandboxId).egress };
  }

  async #deliver(request: Request, permit: Permit): Promise<Response> {
    const { owner, sandboxId: id } = this.ctx.props;
    const login = permit.credentials?.[0]?.login;
    if (login) {
      const { logins } = registryOf(this.env, owner);
      return sendWithLogin(request, permit, login, { logins, waitUntil: (work) => this.ctx.waitUntil(work) });
    }
    const rule = permit.sentByCode && this.rules.find(({ name }) => name.toLowerCase() === permit.rule);
    if (!rule) return sendAsPermitted(request, permit);
    return rule.handle({
      request,
      target: new URL(permit.target),
      env: this.env,
      sandbox: { id, owner },
      send: (credential) => send(request, [{ scheme: "raw", ...credential }]),
    });
  }
}
