import { env, exports } from "cloudflare:workers";
import { beforeEach, expect, test } from "vitest";
import { fetchWithCredential } from "../../../src/operations/egress.ts";
import { AGENTS } from "../../../src/protocol/agents.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "../support/api.ts";
import { fromContainer, withNetwork, withWorkerSecrets } from "./support.ts";

const SECRETS = {
  ANTHROPIC_API_KEY: "made-up-anthropic-key",
  GITHUB_TOKEN: "made-up-github-token",
  NPM_TOKEN: "made-up-npm-token",
  PADDOCK_NPM_REGISTRY: "https://mirror.test/",
  PADDOCK_AI_GATEWAY_URL: "https://gateway.test/main",
  PADDOCK_AI_GATEWAY_TOKEN: "made-up-gateway-token",
};
const URLS = {
  anthropic: "https://api.anthropic.com/v1/models",
  openai: "https://api.openai.com/v1/models",
  npm: "https://mirror.test/private",
};
let owner;
let sent;

beforeEach(() => {
  owner = randomId();
  withWorkerSecrets(SECRETS);
  sent = withNetwork(({ headers }) => new Response("", { status: /made-up/.test([...headers].join()) ? 200 : 401 }));
});

const grants = (method, rule, token = ADMIN, to = owner) => call(token, method, `/v1/owners/${to}/grants/${rule}`);

/** A sandbox, and the rules under which its requests succeed. */
async function sandboxOf(name) {
  const { id, features } = await sleepingSandbox(name);
  async function served() {
    const rules = [];
    for (const [rule, url] of Object.entries(URLS)) if ((await fromContainer(name, id, url)).ok) rules.push(rule);
    return rules;
  }
  return { id, features, served };
}

test("the Worker's secrets serve the default owner", async () => {
  const { served } = await sandboxOf("default");
  expect(await served()).toEqual(["anthropic", "openai", "npm"]);
});

test("another owner gets them rule by rule, in a sandbox that runs already, until the grant is taken back", async () => {
  const { served, features } = await sandboxOf(owner);
  await registryOf(env, owner).sandboxes.publish({ ...(await features.profile.summary()), state: "running" });
  expect(await served()).toEqual([]);
  expect(sent.map(({ url }) => url)).toEqual([URLS.npm]);
  await grants("PUT", "openai");
  expect(await served()).toEqual(["openai"]);
  await grants("PUT", "npm");
  await grants("DELETE", "openai");
  expect(await served()).toEqual(["npm"]);
  expect(await (await sandboxOf(randomId())).served()).toEqual([]);
});

test("each refusal says how to get the grant", async () => {
  const { id, features } = await sandboxOf(owner);
  for (const [rule, url] of Object.entries(URLS)) {
    expect(await (await fromContainer(owner, id, url)).text()).toContain(`paddock rules grant ${rule} ${owner}`);
  }
  const advice = expect.stringContaining(`/v1/owners/${owner}/grants/anthropic`);
  expect(await features.egress.providerStatus(AGENTS.claude)).toMatchObject({ hasCredential: false, advice });

  await features.profile.update({ egress: { rules: ["github"] } });
  const context = { exports, principal: { owner }, sandboxId: id };
  const own = fetchWithCredential(context, new Request("https://api.github.com/repos/a/b"));
  await expect(own).rejects.toThrow(`paddock rules grant github ${owner}`);
});

test("an owner sees its grants and what needs one, and only the admin changes them", async () => {
  const { token } = await newToken({ owner });
  expect([(await grants("PUT", "github", token)).status, (await grants("PUT", "github")).status]).toEqual([403, 200]);
  expect((await grants("DELETE", "github", token)).status).toBe(403);
  expect((await call(token, "GET", `/v1/owners/${owner}/grants`)).body.items).toEqual([{ owner, rule: "github" }]);
  expect((await call(token, "GET", "/v1/owners/default/grants")).status).toBe(403);

  const { items } = (await call(token, "GET", "/v1/egress-rules")).body;
  const named = (field) => items.filter((rule) => rule[field]).map(({ name }) => name);
  expect([named("credential"), named("needsGrant")]).toEqual([
    ["github"],
    ["anthropic", "openai", "openrouter", "google", "npm"],
  ]);
});

test("a grant that could do nothing is refused", async () => {
  expect((await grants("PUT", "gihtub")).message).toMatch(/^rule: .*github/);
  expect((await grants("DELETE", "github", ADMIN, "default")).message).toMatch(/^owner: .*always/);
});
