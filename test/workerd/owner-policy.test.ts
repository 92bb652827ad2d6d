import { describe, expect, test } from "vitest";
import { carriedRules } from "../../src/policy/carried-rules.ts";
import { defaultsFor, onTopOf } from "../../src/policy/defaults.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

/** An owner whose tasks stay queued, as there are no containers here. */
async function newTeam(owner) {
  const [admin, member, viewer] = await Promise.all(
    ["admin", "member", "viewer"].map(
      async (role) => (await newToken({ owner, role, person: `${role}@a.test` })).token,
    ),
  );
  const rule = (host, env) => ({
    hosts: [host],
    upstream: "https://up.test",
    credential: { header: "x", value: "k", env },
  });
  await call(admin, "PUT", "/v1/egress-rules/openai", rule("api.openai.com"));
  await call(admin, "PUT", "/v1/egress-rules/private", rule("npm.acme.test", "NPM_KEY"));
  await call(admin, "PUT", "/v1/egress-rules/rival", rule("npm.acme.test"));
  await call(ADMIN, "PUT", `/v1/owners/${owner}/quota`, { running: 0 });
  return { admin, member, viewer, put: (policy) => call(admin, "PUT", "/v1/policy", policy) };
}

describe("defaults", () => {
  const policy = {
    defaults: { env: { A: "owner", B: "owner" }, egress: { allow: ["a.test"] }, environment: { packages: ["jq"] } },
    repos: {
      "Acme/Site.git": { env: { A: "site" }, environment: { packages: ["bc"], browser: true } },
      "github.com/acme/*": { env: { A: "github", C: "github" } },
      "acme/*": { env: { A: "acme", C: "acme" }, egress: { rules: ["private"] } },
    },
  };

  test("go on top of each other, the most exact last", () => {
    expect(defaultsFor(policy, "https://github.com/acme/SITE")).toEqual({
      env: { A: "site", B: "owner", C: "github" },
      egress: { allow: ["a.test"], rules: ["private"], keepDefaults: true },
      environment: { packages: ["jq", "bc"], browser: true },
    });
    expect(defaultsFor(policy, "https://git.test/acme/docs").env.A).toBe("acme");
    for (const url of ["https://github.com/notacme/site", "https://git.test/x/acme/site", undefined])
      expect(defaultsFor(policy, url)).toEqual(policy.defaults);
  });

  const rule = (name, host, byDefault) => [name, { name, hosts: [host], variables: [], byDefault }];
  const book = new Map([
    rule("npm", "npm.test", true),
    rule("p", "p.test"),
    rule("x", "x.test"),
    rule("mirror", "npm.test"),
  ]);
  test.for([
    [undefined, { rules: ["x"] }, "x"],
    [undefined, { rules: ["x", "npm"], keepDefaults: true }, "x npm"],
    [{ rules: ["p"] }, undefined, "p npm"],
    [{ rules: ["p"] }, { rules: ["x"] }, "p x npm"],
    [{ rules: ["p"] }, { rules: ["x"], keepDefaults: false }, "x"],
    [{ rules: ["p"] }, { rules: [] }, ""],
    [{ rules: ["p"], keepDefaults: false }, { rules: ["x"], keepDefaults: true }, "p x"],
    [{ rules: ["mirror"] }, undefined, "mirror"],
  ])("of %j and a run with %j carry %j", ([below, given, names]) => {
    const { egress } = onTopOf(below ? { egress: below } : {}, given ? { egress: given } : {});
    expect(
      carriedRules(book, egress, [])
        .map(({ name }) => name)
        .join(" "),
    ).toBe(names);
  });
});

test("a policy that contradicts itself is refused with the field, and a viewer is shown no value", async () => {
  const { put, viewer } = await newTeam("contradicted");
  await put({ defaults: { env: { A: "b" } } });
  const limits = { anyHost: false, agentPush: false, budget: { tokens: 10 } };
  for (const [policy, field] of [
    [{ limits, defaults: { egress: { allow: ["*"] } } }, "defaults.egress.allow:"],
    [{ limits, defaults: { budget: null } }, "defaults.budget:"],
    [{ limits, repos: { "acme/*": { agentPush: true } } }, "repos.acme/*.agentPush:"],
    [{ defaults: { egress: { rules: ["nope"] } } }, "defaults.egress.rules:"],
    [
      { defaults: { egress: { rules: ["private"] } }, repos: { "*": { egress: { rules: ["rival"] } } } },
      "repos.*.egress.rules:",
    ],
    [
      { defaults: { egress: { rules: ["private"] } }, repos: { "a/b": { env: { NPM_KEY: "k" } } } },
      "repos.a/b.env.NPM_KEY:",
    ],
    [{ repos: { "a/b": {}, "A/B": {} } }, "repos.A/B:"],
    [{ repos: { "a b": {} } }, "repos.a b:"],
  ]) {
    expect(await put(policy)).toMatchObject({ status: 400, message: expect.stringContaining(field) });
  }
  expect((await call(viewer, "GET", "/v1/policy")).body).toEqual({ defaults: { env: { A: "[hidden]" } } });
});

test("tasks get the defaults, and limits reach what exists and refuse what is asked for", async () => {
  const { admin, member, put } = await newTeam("limited");
  await put({ defaults: { egress: { rules: ["private"] } }, repos: { "acme/*": { budget: { tokens: 900 } } } });
  const wide = { egress: { allow: ["*", "*.com", "*.a.test"] }, agentPush: true };
  const start = async (token, fields) =>
    (await call(token, "POST", "/v1/tasks", { prompt: "Fix it.", ...fields })).body;
  const task = await start(member, { defaultsOf: "git@github.com:acme/site.git", ...wide });
  expect(task).toMatchObject({ budget: { tokens: 900 }, egress: { rules: ["private"], keepDefaults: true } });
  const change = async (egress) => (await call(member, "PATCH", `/v1/tasks/${task.id}`, { egress })).body.egress.rules;
  expect(await change({ rules: ["openai"] })).toEqual(["private", "openai"]);
  expect(await change({ ...wide.egress, rules: ["openai"], keepDefaults: true })).toEqual(["openai"]);
  const { id, features } = await sleepingSandbox("limited");
  const sandbox = `/v1/sandboxes/${id}`;
  await call(member, "PATCH", sandbox, wide);
  const publish = () => features.previews.create({ port: 3000, public: true, expiresInMs: 600_000 });
  await publish();

  const budget = { tokens: 500 };
  await put({ limits: { anyHost: false, publicPreviews: false, agentPush: false, budget } });

  const held = { budget, egress: { allow: ["*.a.test"] } };
  expect((await call(member, "GET", sandbox)).body).toMatchObject({ ...held, agentPush: false });
  expect((await call(member, "GET", `/v1/tasks/${task.id}`)).body).toMatchObject(held);
  expect((await call(member, "GET", `${sandbox}/previews`)).body.items).toEqual([]);
  await expect(publish()).rejects.toMatchObject({ status: 403 });
  for (const [method, path, body] of [
    ["POST", "/v1/sandboxes", { egress: { allow: ["*"] } }],
    ["POST", "/v1/tasks", { prompt: "Fix it.", agentPush: true }],
    ["PATCH", `/v1/tasks/${task.id}`, { budget: null }],
    ["PATCH", sandbox, { budget: { tokens: 501 } }],
    ["POST", `${sandbox}/egress/allow`, { hosts: [" *.COM. "] }],
  ]) {
    expect(await call(admin, method, path, body)).toMatchObject({
      status: 403,
      message: expect.stringContaining("limits."),
    });
  }

  const inDollars = await call(admin, "PATCH", `/v1/tasks/${task.id}`, { budget: { usd: 2 } });
  expect(inDollars.body.budget).toEqual({ ...budget, usd: 2 });

  const other = await start(admin, {});
  expect(other.budget).toEqual(budget);
  const mine = async (token) => (await call(token, "GET", "/v1/tasks?mine=true")).body.items.map(({ id }) => id);
  expect([await mine(member), await mine(admin)]).toEqual([[task.id], [other.id]]);
  for (const each of [task, other]) await call(admin, "DELETE", `/v1/tasks/${each.id}`);
});
