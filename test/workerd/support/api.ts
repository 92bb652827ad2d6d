import { env, exports } from "cloudflare:workers";
import { randomId } from "../../../src/protocol/ids.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { sandboxOf } from "../../../src/sandbox/sandbox.ts";

export const ADMIN = env.PADDOCK_ADMIN_TOKEN;

/** One request to the Worker. A `body` that is not text is sent as JSON. */
export async function call(token, method, path, body = undefined, headers = {}) {
  const response = await exports.default.fetch(`http://paddock.test${path}`, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const json = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  return { status: response.status, text, body: json, code: json?.error?.code, message: json?.error?.message };
}

export async function newToken(request) {
  return (await call(ADMIN, "POST", "/v1/tokens", request)).body;
}

/** A sandbox that has never been woken, as there are no containers here. */
export async function sleepingSandbox(owner, name = randomId(), labels = {}, createdBy = undefined) {
  const id = randomId();
  const settings = {
    image: "default",
    instance: "lite",
    cwd: "/workspace",
    env: {},
    labels,
    idleTimeoutMs: 5000,
    egress: {},
    budget: null,
  };
  const sandbox = sandboxOf(env, id);
  await sandbox.existence.create({ id, owner, name, createdAt: Date.now(), createdBy, settings });
  await registryOf(env, owner).sandboxes.add(await sandbox.profile.summary());
  await registryOf(env, owner).sandboxes.markReady(id);
  return { id, name, features: sandbox };
}
