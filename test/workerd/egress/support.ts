import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { onTestFinished, vi } from "vitest";
import { Egress } from "../../../src/egress/entrypoint.ts";

/** Gives the Worker these variables and secrets until the test ends. */
export function withWorkerSecrets(secrets) {
  const rules = new Egress(createExecutionContext(), { ...env, ...secrets }).deploymentRules();
  const spy = vi.spyOn(Egress.prototype, "deploymentRules").mockReturnValue(rules);
  onTestFinished(() => spy.mockRestore());
}

/** Takes the network's place until the test ends, and returns the requests that would have left. */
export function withNetwork(answer = (_request) => new Response("reached")) {
  const sent = [];
  const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (request) => {
    sent.push(request);
    return answer(request);
  });
  onTestFinished(() => spy.mockRestore());
  return sent;
}

/** Hands the entrypoint a request, as the sandbox's container would. */
export function fromContainer(owner, sandboxId, url, init = undefined) {
  const context = Object.assign(createExecutionContext(), { props: { owner, sandboxId } });
  return new Egress(context, env).fetch(new Request(url, init));
}
