import { env } from "cloudflare:workers";
import { randomId } from "../../../src/protocol/ids.ts";
import { PROVIDERS } from "../../../src/protocol/providers.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { fromContainer } from "../egress/support.ts";
import { ADMIN, call, sleepingSandbox } from "../support/api.ts";

export const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** An owner whose providers, and a gateway, are at `<name>.test`. */
export async function newOwner() {
  const owner = randomId();
  const { rules } = registryOf(env, owner);
  for (const name of ["anthropic", "openai", "openrouter", "google"])
    await rules.put({
      name,
      hosts: [`${name}.test`],
      credential: { value: "made-up", header: "x-key", scheme: "raw", env: PROVIDERS[name].variables[0] },
    });
  await rules.put({ name: "gateway", hosts: ["gateway.test"], provider: { format: "openai-chat", model: "any" } });
  const api = (method, path, body) => call(ADMIN, method, path, body, { "paddock-owner": owner });

  async function sandbox(settings = {}) {
    const { id, features } = await sleepingSandbox(owner);
    await features.profile.update({
      egress: { rules: ["anthropic", "openai", "openrouter", "google", "gateway"] },
      ...settings,
    });
    /** One model call, read to its end. */
    async function ask(request = {}, address = "anthropic.test/v1/messages") {
      const body = typeof request === "string" ? request : JSON.stringify(request);
      const headers = { "content-length": String(body.length) };
      const reply = await fromContainer(owner, id, `https://${address}`, { method: "POST", body, headers });
      return { status: reply.status, text: await reply.text() };
    }
    return { id, ask, usage: async () => (await api("GET", `/v1/sandboxes/${id}`)).body.usage };
  }
  return { owner, api, sandbox };
}
