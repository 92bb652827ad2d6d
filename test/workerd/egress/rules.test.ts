import { runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { beforeEach, expect, test } from "vitest";
import { fetchWithCredential } from "../../../src/operations/egress.ts";
import { AGENTS } from "../../../src/protocol/agents.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { registryOf } from "../../../src/registry/registry.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "../support/api.ts";

const KEY = "made-up-key-5521";
const credential = { value: KEY, header: "x-key", env: "SERVICE_KEY" };
const SERVICE = { hosts: ["service.test"], credential };
let owner;
let token;

beforeEach(async () => {
  owner = randomId();
  ({ token } = await newToken({ owner }));
});

const put = (name, rule, as = token) => call(as, "PUT", `/v1/egress-rules/${name}`, rule);
const create = (settings) => call(token, "POST", "/v1/sandboxes", settings);

test("a value is never shown, and is stored only sealed", async () => {
  const typed = { hosts: [" Service.TEST. "], methods: ["get"], credential: { ...credential, value: `${KEY}\r\n` } };
  const stored = await put("service", typed);
  expect(stored.body).toEqual({
    name: "service",
    source: "owner",
    byDefault: false,
    hosts: ["service.test"],
    methods: ["GET"],
    credential: { header: "x-key", scheme: "raw", env: "SERVICE_KEY" },
  });
  const list = await call(token, "GET", "/v1/egress-rules");
  expect(list.body.items.map(({ name }) => name)).toEqual(expect.arrayContaining(["anthropic", "npm", "service"]));
  const rows = await runInDurableObject(env.REGISTRIES.getByName(owner), (_, { storage }) =>
    storage.sql.exec("SELECT * FROM rules").toArray(),
  );
  expect(rows).toHaveLength(1);
  expect(list.text + JSON.stringify(rows)).not.toContain(KEY);
});

test("a value stays with its rule only while hosts and upstream do", async () => {
  const again = (changes) => put("service", { ...SERVICE, credential: { header: "x-key" }, ...changes });
  expect((await again({})).message).toMatch(/credential.value: is needed/);
  await put("service", SERVICE);
  expect((await again({ paths: ["/v1/*"] })).body.credential).toBeDefined();
  expect((await again({ hosts: ["other.test"] })).message).toMatch(/needed again/);
  expect((await again({ upstream: "https://other.test" })).message).toMatch(/needed again/);
});

test("an owner sees and deletes only its own rules, and a built-in one comes back", async () => {
  await put("openai", SERVICE);
  const other = (await newToken({ owner: randomId() })).token;
  const sourceFor = async (as) => (await call(as, "GET", "/v1/egress-rules/openai")).body.source;
  expect([await sourceFor(token), await sourceFor(other)]).toEqual(["owner", "built-in"]);
  expect((await call(other, "DELETE", "/v1/egress-rules/openai")).code).toBe("not_found");
  expect((await call(token, "DELETE", "/v1/egress-rules/openai")).status).toBe(204);
  expect(await sourceFor(token)).toBe("built-in");
});

test("only the admin token may point a rule at loopback, and no one at plain HTTP elsewhere", async () => {
  const to = async (upstream, as) => (await put(randomId(), { ...SERVICE, upstream }, as)).status;
  expect(await to("http://127.0.0.1:9", ADMIN)).toBe(200);
  expect(await to("http://gateway.test", ADMIN)).toBe(400);
  for (const upstream of ["http://127.0.0.1:9", "https://localhost", "https://10.0.0.1"]) {
    expect(await to(upstream, token)).toBe(403);
  }
});

test.each([
  ["hosts.0", { hosts: ["https://service.test"] }],
  ["hosts.0", { hosts: ["*"] }],
  ["hosts", { hosts: ["model.internal"] }],
  ["hosts", { hosts: Array(limits.egressPatterns + 1).fill("a.test") }],
  ["paths.0", { paths: ["v1"] }],
  ["paths.0", { paths: ["/".repeat(limits.egressPatternChars + 1)] }],
  ["upstream", { upstream: `https://user:${KEY}@gateway.test` }],
  ["upstream", { upstream: `https://gateway.test/?key=${KEY}` }],
  ["credential.header", { credential: { ...credential, header: "Host" } }],
  ["credential.value", { credential: { ...credential, value: `${KEY}\nx-other: 1` } }],
  ["credential.value", { credential: { ...credential, value: KEY.repeat(limits.credentialChars) } }],
])("a bad %s is refused by name, without the value", async (field, changes) => {
  const { status, message } = await put("service", { ...SERVICE, ...changes });
  expect([status, message.split(":")[0]]).toEqual([400, field]);
  expect(message).not.toContain(KEY);
});

test("an owner's rules are bounded, and can still be replaced at the bound", async () => {
  const { rules } = registryOf(env, owner);
  for (let at = 0; at < limits.egressRules; at++) await rules.put({ name: `r${at}`, hosts: ["a.test"] });
  expect((await put("one-more", SERVICE)).code).toBe("limit_exceeded");
  expect((await put("r0", SERVICE)).status).toBe(200);
});

test("two rules that claim one host or one variable are refused by name", async () => {
  await put("one", SERVICE);
  await put("same-host", { hosts: ["*.test"] });
  await put("same-variable", { ...SERVICE, hosts: ["other.test"] });
  const both = async (second) => (await create({ egress: { rules: ["one", second] } })).message;
  expect(await both("same-host")).toMatch(/"one" and "same-host" both claim the host service.test/);
  expect(await both("same-variable")).toMatch(/"one" and "same-variable" both claim the variable SERVICE_KEY/);
  expect((await put("openai", { hosts: ["api.anthropic.com"] })).message).toMatch(/"anthropic" and "openai"/);
});

test("a sandbox is refused an unknown rule, a local host, and a real key in its env", async () => {
  expect((await create({ egress: { rules: ["antropic"] } })).message).toMatch(/"antropic".*anthropic/);
  expect((await create({ egress: { allow: ["localhost"] } })).message).toMatch(/^egress.allow: localhost/);
  const { message } = await create({ env: { ANTHROPIC_API_KEY: KEY } });
  expect(message).toMatch(/^env.ANTHROPIC_API_KEY.*egress-rules\/anthropic/);
  expect(message).not.toContain(KEY);
});

test("a provider's status says whether it has a key, and which to set", async () => {
  const { egress, profile } = (await sleepingSandbox(owner)).features;
  const missing = { hasCredential: false, advice: expect.stringContaining("ANTHROPIC_API_KEY") };
  expect(await egress.providerStatus(AGENTS.claude)).toMatchObject(missing);
  await put("anthropic", { hosts: ["api.anthropic.com"] });
  expect(await egress.providerStatus(AGENTS.claude)).toMatchObject(missing);
  await put("anthropic", { hosts: ["api.anthropic.com"], credential });
  expect(await egress.providerStatus(AGENTS.claude)).toMatchObject({ hasCredential: true, rule: "anthropic" });
  await profile.update({ egress: { rules: [] } });
  expect(await egress.providerStatus(AGENTS.claude)).toMatchObject(missing);
});

test("the Worker's own call to a git host's API is refused without a token, and audited", async () => {
  const { id, features } = await sleepingSandbox(owner);
  const context = { exports, principal: { owner }, sandboxId: id };
  const failure = await fetchWithCredential(context, new Request("https://api.git.test/repos/a/b")).catch((e) => e);
  expect(failure.code).toBe("missing_credential");
  const { items } = await features.egress.audit({ order: "newest", limit: 10 });
  expect(items).toMatchObject([{ by: "paddock", decision: "denied", path: "/repos/a/b" }]);
});
