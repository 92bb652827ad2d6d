import { env, exports } from "cloudflare:workers";
import { beforeEach, expect, test } from "vitest";
import { randomId } from "../../../src/protocol/ids.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { ADMIN, call, sleepingSandbox } from "../support/api.ts";
import { newTeam } from "../support/team.ts";
import { fromContainer, withNetwork, withWorkerSecrets } from "./support.ts";

const TOKEN = "sk-ant-oat01-made-up";
const RULE = { hosts: ["api.anthropic.com"], upstream: "https://model.test", credential: { header: "x-api-key" } };
const GITHUB = { person: "github:ann", automation: "site" };

beforeEach(() => void withNetwork());

/** Ann's sandbox and Bob's token, in a team whose tasks all stay queued. */
async function newWorld() {
  const { owner, tokenFor } = newTeam();
  const [ann, bob] = [await tokenFor("ann@acme.test", "admin"), await tokenFor("bob@acme.test", "admin")];
  await registryOf(env, owner).sandboxes.setQuota({ running: 0 });
  const as =
    ({ token }) =>
    (method, path, body) =>
      call(token, method, `/v1${path}`, body);
  const sandboxOf = (actor) => sleepingSandbox(owner, randomId(), {}, actor);
  const subscribe = () =>
    as(ann)("PUT", "/egress-rules/anthropic", { ...RULE, credential: { ...RULE.credential, value: TOKEN } });
  return { owner, ann: as(ann), bob: as(bob), subscribe, sandboxOf };
}

async function askModel(owner, { id }) {
  const reply = await fromContainer(owner, id, "https://api.anthropic.com/v1/models");
  return reply.ok ? "served" : (await reply.json()).error.message;
}

test("a subscription serves only the sandboxes of the person who set it, whoever changes its rule", async () => {
  const { owner, bob, subscribe, sandboxOf } = await newWorld();
  await subscribe();
  expect((await bob("PUT", "/egress-rules/anthropic", RULE)).body.subscriber).toBe("ann@acme.test");
  expect(await askModel(owner, await sandboxOf({ person: "ann@acme.test" }))).toBe("served");
  for (const actor of [{ person: "bob@acme.test" }, GITHUB, { automation: "nightly" }, { token: "admin" }]) {
    expect(await askModel(owner, await sandboxOf(actor))).toMatch(
      /personal subscription that was set by ann@acme.test/,
    );
  }
});

test("a subscription in an added provider stays its owner's when another admin changes the model", async () => {
  const { ann, bob } = await newWorld();
  const server = { url: "https://gateway.test/v1", format: "anthropic-messages" };
  await ann("PUT", "/providers/gateway", { ...server, model: "first", key: TOKEN });
  const changed = await bob("PUT", "/providers/gateway", { ...server, model: "second" });
  expect(changed.body).toMatchObject({ model: "second", isReady: true, subscriber: "ann@acme.test" });
});

test("another provider's key is sent nowhere", async () => {
  const { ann } = await newWorld();
  const sent = withNetwork();
  const refusal = await ann("PUT", "/providers/openai/key", { key: "sk-ant-made-up" });
  expect([refusal.message, sent]).toEqual([expect.stringContaining("paddock providers key anthropic"), []]);
});

test("another person can read and stop such a sandbox, but not work in it", async () => {
  const { owner, ann, bob, subscribe, sandboxOf } = await newWorld();
  await subscribe();
  const sandbox = await sandboxOf({ person: "ann@acme.test" });
  const path = `/sandboxes/${sandbox.id}`;
  const { id: session } = (await ann("POST", `${path}/sessions`, {})).body;
  for (const [route, body] of [
    [`/sessions/${session}/turns`, { prompt: "Hello" }],
    [`/sessions/${session}/fork`, {}],
    ["/exec", { command: "true" }],
  ]) {
    expect(await bob("POST", path + route, body)).toMatchObject({
      status: 403,
      message: expect.stringMatching(/closed to bob@acme.test/),
    });
  }
  expect([(await bob("GET", path)).status, (await bob("POST", `${path}/sleep`)).status]).toEqual([200, 200]);
  expect(await askModel(owner, sandbox)).toBe("served");
});

test("a sandbox in which another person has worked is not served later", async () => {
  const { owner, bob, subscribe, sandboxOf } = await newWorld();
  const sandbox = await sandboxOf({ person: "ann@acme.test" });
  expect((await bob("POST", `/sandboxes/${sandbox.id}/sessions`, {})).status).toBe(201);
  await subscribe();
  await sandbox.features.egress.rulesChanged();
  expect(await askModel(owner, sandbox)).toMatch(/does not serve work by bob@acme.test/);
});

test("nobody else's task or follow-up is taken, from the team or from GitHub", async () => {
  const { owner, ann, bob, subscribe } = await newWorld();
  await subscribe();
  const prompt = { prompt: "Hello" };
  const fromGitHub = exports.Paddock({ props: { owner, actor: GITHUB } });
  expect(await bob("POST", "/tasks", prompt)).toMatchObject({
    code: "missing_credential",
    message: expect.stringMatching(/subscription/),
  });
  const refusalOf = async (path) =>
    (
      await (
        await fromGitHub.fetch(`http://paddock.test/v1${path}`, { method: "POST", body: JSON.stringify(prompt) })
      ).json()
    ).error.code;
  expect(await refusalOf("/tasks")).toBe("missing_credential");

  const { id } = (await ann("POST", "/tasks", prompt)).body;
  const messages = `/tasks/${id}/messages`;
  expect([(await bob("POST", messages, prompt)).code, await refusalOf(messages)]).toEqual(["forbidden", "forbidden"]);
  expect((await ann("POST", messages, prompt)).body.id).toBe(id);
  for (const change of [{ egress: { rules: ["npm"] } }, { budget: null }, { budget: { usd: 1 } }])
    expect((await bob("PATCH", `/tasks/${id}`, change)).code).toBe("forbidden");
  expect((await bob("POST", `/tasks/${id}/egress/allow`, { hosts: ["docs.test"] })).code).toBe("forbidden");
  const budget = { tokens: 1000, usd: 1 };
  expect((await bob("PATCH", `/tasks/${id}`, { budget })).body.budget).toEqual(budget);
  await ann("DELETE", `/tasks/${id}`);
});

test("the Worker's subscription serves the default owner alone, and cannot be granted", async () => {
  withWorkerSecrets({ CLAUDE_CODE_OAUTH_TOKEN: "made-up-token" });
  const owner = randomId();
  expect((await call(ADMIN, "PUT", `/v1/owners/${owner}/grants/anthropic`)).message).toMatch(/cannot be granted/);
  // As if it had been granted while the secret was an API key.
  await registryOf(env, owner).rules.grant("anthropic");
  expect(await askModel(owner, await sleepingSandbox(owner))).toMatch(/cannot be granted/);
  expect(await askModel("default", await sleepingSandbox("default"))).toBe("served");
  expect(await askModel("default", await sleepingSandbox("default", randomId(), {}, GITHUB))).toMatch(/does not serve/);
});
