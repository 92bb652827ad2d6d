import { runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { calculatePKCECodeChallenge } from "oauth4webapi";
import { afterEach, describe, expect, test, vi } from "vitest";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { HOUR_MS } from "../../../src/protocol/limits/units.ts";
import { call, newToken, sleepingSandbox } from "../support/api.ts";
import { fromContainer, withWorkerSecrets } from "./support.ts";

const MCP = "https://mcp.test/mcp";
const ISSUER = "https://id.test";
const redirectUri = "http://127.0.0.1:4000/auth/callback";
const later = (ms) => vi.setSystemTime(Date.now() + ms);
afterEach(() => vi.useRealTimers().restoreAllMocks());

/** In place of the network: an API that repeats its token, and an OAuth server that takes each refresh token once. */
function withServers(metadata = {}) {
  const servers = { issued: 0, valid: "", forms: [], hosts: new Set(), onToken: (reply) => reply() };
  const issue = () => {
    servers.valid = `made-up-access-token-${++servers.issued}`;
    const tokens = { access_token: servers.valid, refresh_token: `made-up-refresh-${servers.issued}` };
    return Response.json({ ...tokens, expires_in: 3600, scope: servers.scope });
  };
  vi.spyOn(globalThis, "fetch").mockImplementation(async (...given) => {
    const request = new Request(...given);
    const { pathname, host } = new URL(request.url);
    servers.hosts.add(host);
    if (pathname === "/.well-known/oauth-protected-resource/mcp")
      return Response.json({ resource: MCP, authorization_servers: [ISSUER], scopes_supported: ["a"], ...metadata });
    if (pathname === "/.well-known/openid-configuration") {
      const endpoints = ["authorization", "token", "registration", "revocation"].map((name) => [
        `${name}_endpoint`,
        `${ISSUER}/${name}`,
      ]);
      return Response.json({ issuer: ISSUER, ...Object.fromEntries(endpoints), ...metadata });
    }
    if (pathname === "/registration") return Response.json({ client_id: "registered" });
    if (pathname === "/token" || pathname === "/revocation") {
      const form = Object.fromEntries(await request.formData());
      servers.forms.push(form);
      servers.authorization = request.headers.get("authorization");
      const isGood = () => form.code || form.refresh_token === `made-up-refresh-${servers.issued}`;
      if (pathname === "/revocation") return new Response();
      return servers.onToken(() => (isGood() ? issue() : Response.json({ error: "invalid_grant" }, { status: 400 })));
    }
    if (request.headers.get("authorization") !== `Bearer ${servers.valid}`) return new Response("", { status: 401 });
    return new Response(`${servers.valid} ${await request.text()}`);
  });
  return servers;
}

async function newOwner(origin = "http://paddock.test") {
  const { owner, token } = await newToken({ owner: randomId(), person: "ann@acme.test", role: "admin" });
  async function rules(method, path, body) {
    const init = { method, headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
    return JSON.parse((await (await exports.default.fetch(`${origin}/v1/egress-rules/${path}`, init)).text()) || "{}");
  }
  const start = (name, settings) => rules("POST", `${name}/login`, { redirectUri, ...settings });
  async function logIn(name, settings, answer = {}) {
    const { authorizationUrl, login } = await start(name, settings);
    const asked = Object.fromEntries(new URL(authorizationUrl).searchParams);
    const callback = String(new URLSearchParams({ code: "made-up-code", state: asked.state, ...answer }));
    return { asked, ...(await rules("POST", `${name}/login/finish`, { login, callback })) };
  }
  /** Returns a function that makes a request from a new sandbox. */
  async function sandbox() {
    const { id, features } = await sleepingSandbox(owner);
    await features.profile.update({ egress: { rules: ["tickets"] } });
    return async (init) => {
      const reply = await fromContainer(owner, id, MCP, init);
      return reply.ok ? reply.text() : (await reply.json()).error.message;
    };
  }
  return { owner, token, rules, start, logIn, sandbox };
}

async function signedIn() {
  const [servers, owner] = [withServers(), await newOwner()];
  const rule = await owner.logIn("tickets", { resource: MCP });
  return { servers, rule, ...owner, ask: await owner.sandbox() };
}

/** Holds the next refresh at the server, which has rotated its token by then. */
function holdRefresh(servers) {
  const held = { reached: false, released: false };
  servers.onToken = async (reply) => {
    const response = reply();
    held.reached = true;
    while (!held.released) await scheduler.wait(2);
    return response;
  };
  later(HOUR_MS);
  return {
    reached: () => expect.poll(() => held.reached, { interval: 2, timeout: 30_000 }).toBe(true),
    release: () => (held.released = true),
  };
}

const SERVED = expect.stringMatching(/^\[redacted]/);

test("a login finds its server, registers and proves itself with PKCE, and its token is never shown", async () => {
  const { servers, rule, ask, owner } = await signedIn();
  expect(rule).toMatchObject({ hosts: ["mcp.test"], byDefault: false, login: { state: "active", server: "id.test" } });
  expect(rule.asked).toMatchObject({ client_id: "registered", scope: "a", resource: MCP });
  expect(await calculatePKCECodeChallenge(servers.forms[0].code_verifier)).toBe(rule.asked.code_challenge);
  expect(await ask()).toEqual(SERVED);
  const stored = await runInDurableObject(env.REGISTRIES.getByName(owner), (_, { storage }) =>
    storage.sql.exec("SELECT * FROM rules").toArray(),
  );
  expect(JSON.stringify([stored, rule])).not.toContain("made-up");
});

test("an app of one's own sends its secret as the server wants it", async () => {
  const servers = withServers({ token_endpoint_auth_methods_supported: ["client_secret_basic"] });
  await (await newOwner()).logIn("tickets", { resource: MCP, clientId: "my-app", clientSecret: "made_up:1" });
  expect(servers.authorization).toBe(`Basic ${btoa("my-app:made_up%3A1")}`);
});

test("many requests from many sandboxes share each refresh", async () => {
  const { servers, ask, sandbox } = await signedIn();
  const askers = [ask, await sandbox(), await sandbox()];
  for (const issued of [2, 3]) {
    later(HOUR_MS);
    expect(await Promise.all([...askers, ...askers].map((each) => each()))).toEqual(Array(6).fill(SERVED));
    expect([servers.issued, servers.forms.length]).toEqual([issued, issued]);
  }
});

test.for(
  Object.entries({
    "the registry is reset": ({ owner }) =>
      expect(runInDurableObject(env.REGISTRIES.getByName(owner), (_, context) => context.abort())).rejects.toThrow(),
    "the rule is replaced, with its credential kept": ({ rules }) =>
      rules("PUT", "tickets", {
        hosts: ["mcp.test"],
        methods: ["GET"],
        credential: { header: "authorization", scheme: "bearer" },
      }),
  }),
)("a rotated token is kept if %s during the refresh", async ([, disturb]) => {
  const world = await signedIn();
  const refresh = holdRefresh(world.servers);
  const first = world.ask();
  await refresh.reached();
  await disturb(world);
  const second = world.ask();
  refresh.release();
  expect(await Promise.all([first, second])).toEqual([SERVED, SERVED]);
  later(HOUR_MS);
  expect([await world.ask(), world.servers.forms.length]).toEqual([SERVED, 3]);
});

test("a refresh that ends late does not overwrite a newer login", async () => {
  const { servers, ask, logIn, sandbox } = await signedIn();
  const refresh = holdRefresh(servers);
  const first = ask();
  await refresh.reached();
  servers.onToken = (reply) => reply();
  await logIn("tickets");
  refresh.release();
  await first;
  later(HOUR_MS);
  expect(await (await sandbox())()).toEqual(SERVED);
});

test("a reply that is cut is asked for again, and a server that is down ends no login", async () => {
  const { servers, ask } = await signedIn();
  const faults = [new Response('{"access_token": "made-up'), new Response("", { status: 503 })];
  servers.onToken = (reply) => faults.shift() ?? reply();
  later(HOUR_MS);
  expect([await ask(), await ask(), servers.forms.length]).toEqual([
    ...Array(2).fill(expect.stringMatching(/503.*It is kept/)),
    3,
  ]);
  later(limits.loginRetryMs);
  faults.push(new Response("{"));
  expect(await ask()).toEqual(SERVED);
});

test("a token that the upstream refuses is refreshed, and the request is sent again", async () => {
  const { servers, ask } = await signedIn();
  servers.valid = "revoked";
  expect(await ask({ method: "POST", body: "body", headers: { "content-length": "4" } })).toMatch(
    /^\[redacted]\** body$/,
  );
  servers.onToken = (reply) => {
    const response = reply();
    servers.valid = "revoked";
    return response;
  };
  servers.valid = "revoked";
  for (let count = 0; count < limits.refusedTokensPerMinute + 2; count++)
    expect(await ask()).toMatch(/refuses.*Sign in again/);
  expect(servers.issued).toBe(1 + limits.refusedTokensPerMinute);
});

test("a dead login says to sign in again, and the same command brings it back", async () => {
  const { servers, ask, rules, logIn, sandbox } = await signedIn();
  servers.issued++;
  later(HOUR_MS);
  for (const each of [ask, ask, await sandbox()])
    expect(await each()).toMatch(/Sign in again with `paddock login tickets`/);
  expect([(await rules("GET", "tickets")).login.state, servers.forms.length]).toEqual(["ended", 2]);
  await logIn("tickets");
  expect(await (await sandbox())()).toEqual(SERVED);
  await rules("DELETE", "tickets");
  expect(servers.forms.at(-1).token).toBe(`made-up-refresh-${servers.issued}`);
});

test("a login is revoked when a key takes its place, and not when its rule only changes", async () => {
  const { servers, rules } = await signedIn();
  const rule = { hosts: ["mcp.test"], credential: { header: "authorization", scheme: "bearer" } };
  expect(await rules("PUT", "tickets", rule)).toMatchObject({ login: { state: "active" } });
  expect(servers.forms.at(-1).token).toBeUndefined();
  await rules("PUT", "tickets", { ...rule, credential: { ...rule.credential, value: "made-up-key" } });
  expect(servers.forms.at(-1).token).toBe(`made-up-refresh-${servers.issued}`);
});

test("a provider keeps its login when its model is changed", async () => {
  const [servers, { token, logIn }] = [withServers(), await newOwner()];
  const put = (model) => call(token, "PUT", "/v1/providers/gateway", { url: "https://mcp.test/v1", model });
  vi.mocked(fetch).mockResolvedValueOnce(Response.json({ data: [] }));
  await put("first");
  await logIn("gateway", { issuer: ISSUER });
  expect((await put("second")).body).toMatchObject({ model: "second", login: { state: "active" } });
  expect(servers.forms.at(-1).token).toBeUndefined();
});

test("signing in again has the app's address, and sends its secret to no other server", async () => {
  const metadata = {};
  const [, { logIn, start }] = [withServers(metadata), await newOwner()];
  const rule = await logIn("tickets", { resource: MCP, clientId: "mine", clientSecret: "made-up-secret" });
  expect(rule.login.redirectUri).toBe(redirectUri);
  metadata.token_endpoint = "https://other.test/token";
  expect((await start("tickets")).error.message).toMatch(/signed in at https:\/\/id.test.*other.test/);
});

test("a login does not follow its rule to another host, and a wrong answer stores nothing", async () => {
  const { rules, logIn } = await signedIn();
  const moved = await rules("PUT", "tickets", { hosts: ["other.test"], credential: { header: "authorization" } });
  expect(moved.error.message).toMatch(/cannot follow/);
  for (const answer of [{ state: "another" }, { iss: "https://other.test" }, { error: "access_denied" }]) {
    expect((await logIn("second", { resource: MCP }, answer)).error.message).toMatch(/not the answer|refused/);
  }
  expect((await rules("GET", "second")).error.code).toBe("not_found");
});

test.for([
  [{ token_endpoint: "https://tokens.internal/token" }, /off the public internet/],
  [{ token_endpoint: "http://id.test/token" }, /must be https/],
  [{ resource: "https://other.test/mcp" }, /another resource/],
  [{ token_endpoint: "https://platform.claude.com/token" }, /no Claude sign-in/],
  [{ token_endpoint: "https://auth.openai.com/token" }, /paddock login openai/],
])("a server that names %o is refused, even for the admin token", async ([metadata, message]) => {
  const servers = withServers(metadata);
  const reply = await call(env.PADDOCK_ADMIN_TOKEN, "POST", "/v1/egress-rules/named/login", {
    redirectUri,
    resource: MCP,
  });
  expect(reply.message).toMatch(message);
  expect([...servers.hosts].filter((host) => !host.endsWith(".test"))).toEqual([]);
});

describe("a provider's sign-in", () => {
  test("is refused for Claude, and for ChatGPT anywhere but on this computer", async () => {
    withServers();
    const { start } = await newOwner();
    expect((await start("anthropic", { issuer: ISSUER })).error.message).toMatch(/no Claude sign-in/);
    expect((await start("openai", { issuer: ISSUER })).error.message).toMatch(/only under `npm start`/);
  });

  test("to ChatGPT leaves the deployment's gateway, which an earlier key went through", async () => {
    withWorkerSecrets({ PADDOCK_AI_GATEWAY_URL: "https://gateway.test/v1/account/name" });
    withServers().scope = "openid chatgpt.tokens.use.direct";
    const { token, logIn, rules } = await newOwner("http://127.0.0.1:8787");
    vi.mocked(fetch).mockResolvedValueOnce(Response.json({ data: [] }));
    await call(token, "PUT", "/v1/providers/openai/key", { key: "made-up" });
    expect(await rules("GET", "openai")).toMatchObject({
      source: "owner",
      upstream: expect.stringContaining("gateway"),
    });
    const { login, upstream } = await logIn("openai", { issuer: ISSUER }, { client_id: "issued" });
    expect([login.state, upstream]).toEqual(["active", undefined]);
  });

  test("to ChatGPT registers as it goes, needs the plan, and is personal", async () => {
    const servers = withServers();
    const { logIn } = await newOwner("http://127.0.0.1:8787");
    const signIn = (settings) => logIn("openai", settings, { client_id: "issued" });
    expect((await signIn({ issuer: ISSUER })).error.message).toMatch(/may not use your ChatGPT plan/);
    servers.scope = "openid chatgpt.tokens.use.direct";
    const first = await signIn({ issuer: ISSUER });
    expect(first).toMatchObject({ byDefault: true, subscriber: "ann@acme.test", hosts: ["api.openai.com"] });
    expect(first.asked).toMatchObject({ client_id: "dynamic_agent_client", agent_name_hint: "Paddock" });
    expect(servers.forms.at(-1)).toMatchObject({ client_id: "issued", resource: "https://api.openai.com/v1" });
    expect((await signIn()).asked).toMatchObject({
      client_id: "issued",
      ext_agent_host_id: first.asked.ext_agent_host_id,
    });
  });
});
