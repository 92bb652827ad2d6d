import { exports } from "cloudflare:workers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { calculatePKCECodeChallenge } from "oauth4webapi";
import { afterEach, expect, test, vi } from "vitest";
import { mayRedirectTo } from "../../src/operations/mcp-oauth/clients.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { withNetwork } from "./egress/support.ts";
import { call, newToken, sleepingSandbox } from "./support/api.ts";
import { newTeam } from "./support/team.ts";

const ORIGIN = "http://paddock.test";
const BACK = "https://client.test/back";
const VERIFIER = "made-up-verifier-made-up-verifier-made-up-verifier";
const send = (url, { signal: _, ...init } = {}) => exports.default.fetch(url, { ...init, redirect: "manual" });
const register = (metadata) => call(undefined, "POST", "/oauth/register", metadata);
const post = (path, form) => call(undefined, "POST", `/oauth/${path}`, String(new URLSearchParams(form)));
const later = (ms) => vi.setSystemTime(Date.now() + ms);
afterEach(() => vi.useRealTimers());

const client_id = (await register({ client_name: "Chat", redirect_uris: [BACK] })).body.client_id;
const ASKED = {
  client_id,
  redirect_uri: BACK,
  response_type: "code",
  code_challenge: await calculatePKCECodeChallenge(VERIFIER),
  code_challenge_method: "S256",
  state: "a b&c",
};
const authorizeUrl = (changes) => `${ORIGIN}/oauth/authorize?${new URLSearchParams({ ...ASKED, ...changes })}`;

async function requestAt(url) {
  const location = (await send(url)).headers.get("location");
  return new URLSearchParams(location.replace("/#/consent?", "")).get("request");
}

/** Plays the consent page, and returns what the browser takes back to the client. */
async function consent({ token }, url, choice = { scope: "work" }) {
  const { body } = await call(token, "POST", "/v1/consent", { request: await requestAt(url), ...choice });
  return new URL(body.redirectUrl).searchParams;
}

const swap = (code, changes) =>
  post("token", { grant_type: "authorization_code", client_id, code, code_verifier: VERIFIER, ...changes });
const refresh = ({ refresh_token }) => post("token", { grant_type: "refresh_token", client_id, refresh_token });
const connect = async (person, choice) =>
  (await swap((await consent(person, authorizeUrl(), choice)).get("code"))).body;

const MCP_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const rpc = ({ access_token }, method, params) =>
  call(access_token, "POST", "/mcp", { jsonrpc: "2.0", id: 1, method, params }, MCP_HEADERS);
const ping = async (tokens) => (await rpc(tokens, "ping")).status;
const useTool = async (tokens, name, input) => (await rpc(tokens, "tools/call", { name, arguments: input })).text;

async function member() {
  const team = newTeam();
  return { team, ...(await team.tokenFor("ann@acme.test", "member")) };
}

test.for([
  ["registers", undefined],
  ["has a metadata document", "https://client.test/client.json"],
])("the official client, which %s, connects with a URL alone and refreshes", async ([, clientMetadataUrl]) => {
  const ann = await member();
  const clientMetadata = { client_name: "Chat", redirect_uris: [BACK] };
  withNetwork(() => Response.json({ ...clientMetadata, client_id: clientMetadataUrl }));
  const kept = {};
  const keeping = (name) => ({
    [name]: () => kept[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => Object.assign(kept, { [name]: value }),
  });
  const authProvider = Object.assign(
    { redirectUrl: BACK, clientMetadata, clientMetadataUrl, redirectToAuthorization: (url) => (kept.url = url.href) },
    ...["clientInformation", "tokens", "codeVerifier", "discoveryState"].map(keeping),
  );
  const transport = () =>
    new StreamableHTTPClientTransport(new URL("https://paddock.test/mcp"), { authProvider, fetch: send });
  const client = new Client({ name: "test", version: "1" });
  await expect(client.connect(transport())).rejects.toThrow(/unauthorized/i);
  const shown = await call(ann.token, "GET", `/v1/consent?request=${await requestAt(kept.url)}`);
  expect(shown.body).toMatchObject({ name: "Chat", destination: "client.test", scopes: ["read", "work"] });
  expect(shown.body.publisher).toBe(clientMetadataUrl && "client.test");

  await transport().finishAuth(await consent(ann, kept.url));
  await client.connect(transport());
  const { name } = await sleepingSandbox(ann.owner);
  const first = kept.tokens;
  later(limits.mcpAccessTokenMs);
  expect(JSON.stringify(await client.callTool({ name: "list_sandboxes", arguments: {} }))).toContain(name);
  expect(kept.tokens.refresh_token).not.toBe(first.refresh_token);
  expect(await ping(first)).toBe(401);
});

test("an access token opens only this server's /mcp, with no more than was chosen", async () => {
  const team = newTeam();
  const admin = await team.tokenFor("ann@acme.test", "admin");
  const [mine, other] = [await sleepingSandbox(team.owner), await sleepingSandbox(team.owner)];
  const [reader, worker] = [
    await connect(admin, { scope: "read" }),
    await connect(admin, { scope: "work", sandbox: mine.name }),
  ];
  expect([reader.scope, worker.scope]).toEqual(["read", "read work"]);
  expect(await useTool(reader, "delete_sandbox", { sandbox: mine.name })).toContain("forbidden");
  expect(await useTool(worker, "read_file", { sandbox: other.name, path: "a" })).toContain("not_found");

  const elsewhere = await send("http://other.test/mcp", {
    headers: { authorization: `Bearer ${worker.access_token}` },
  });
  expect([elsewhere.status, (await call(worker.access_token, "GET", "/v1/me")).status]).toEqual([401, 401]);
  expect(await ping({ access_token: worker.refresh_token })).toBe(401);
  const { items } = (await call(admin.token, "GET", "/v1/tokens")).body;
  expect(items.slice(0, 2)).toMatchObject([
    { name: "Chat", client: "client.test", person: "ann@acme.test", role: "member", sandbox: mine.id },
    { role: "viewer" },
  ]);
});

test("nobody gives more than they have, or than the client asked for", async () => {
  const ann = await member();
  const { id: sandbox } = await sleepingSandbox(ann.owner);
  const request = await requestAt(authorizeUrl({ scope: "read offline_access" }));
  const give = ({ token }, scope) => call(token, "POST", "/v1/consent", { request, scope });
  expect((await give(ann, "work")).message).toMatch(/has not asked/);
  expect((await give({}, "read")).status).toBe(401);
  for (const narrow of [{ readOnly: true }, { sandbox }]) {
    expect((await give(await newToken({ owner: ann.owner, ...narrow }), "read")).status).toBe(403);
  }
  const { refusalUrl } = (await call(ann.token, "GET", `/v1/consent?request=${request}`)).body;
  expect([...new URL(refusalUrl).searchParams.values()]).toEqual(["access_denied", ORIGIN, ASKED.state]);
});

test("a bad request is shown to the person, and leads nowhere", async () => {
  withNetwork(() => Response.json({ client_id: "https://another.test/client.json", redirect_uris: [BACK] }));
  for (const changes of [
    { redirect_uri: "https://elsewhere.test/back" },
    { client_id: "made-up" },
    { client_id: "https://client.test/client.json" },
    { code_challenge_method: "plain" },
    { code_challenge: "" },
    { response_type: "token" },
    { resource: "https://other.test/mcp" },
  ]) {
    const reply = await send(authorizeUrl(changes), { headers: { accept: "text/html" } });
    expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining(Object.keys(changes)[0])]);
  }
});

test("a redirect URI is https, loopback on any port or an app's, and must match", async () => {
  for (const uri of ["javascript:alert(1)", " JavaScript:x", "http://client.test/", "https://a.test/#b", "back"]) {
    expect((await register({ redirect_uris: [uri] })).body.error).toBe("invalid_client_metadata");
  }
  const { body: client } = await register({ redirect_uris: [BACK, "http://127.0.0.1/cb", "cursor://mcp/cb"] });
  const good = ["http://127.0.0.1:5000/cb", "cursor://mcp/cb"];
  const bad = [`${BACK}/more`, "https://client.test:444/back", "http://127.0.0.1:1@a.test/cb", "http://127.0.0.1:1/"];
  expect([...good, ...bad].filter((uri) => mayRedirectTo(client, uri))).toEqual(good);
});

test("a code needs its verifier, client and resource, and using it twice ends the grant", async () => {
  const code = (await consent(await member(), authorizeUrl())).get("code");
  for (const changes of [{ code_verifier: "another" }, { client_id: "another" }, { redirect_uri: `${BACK}/x` }]) {
    expect(await swap(code, changes)).toMatchObject({ status: 400, body: { error: "invalid_grant" } });
  }
  expect((await swap(code, { resource: "https://other.test/mcp" })).body.error).toBe("invalid_target");
  const { body: tokens } = await swap(code);
  expect([await ping(tokens), (await swap(code)).body.error, await ping(tokens)]).toEqual([200, "invalid_grant", 401]);
});

test("a refresh can be repeated at once, and later its reuse ends the grant", async () => {
  const first = await connect(await member());
  await refresh(first);
  const { body: second } = await refresh(first);
  later(limits.mcpIdleMs - limits.mcpAccessTokenMs);
  const { body: third } = await refresh(second);
  later(limits.mcpRefreshRepeatMs);
  expect([await ping(third), (await refresh(second)).status, await ping(third)]).toEqual([200, 400, 401]);
});

test.for(
  Object.entries({
    "the client revokes its access token": (_, tokens) => post("revoke", { token: tokens.access_token }),
    "the client revokes its refresh token": (_, tokens) => post("revoke", { token: tokens.refresh_token }),
    "its person is removed": ({ team }) => team.remove("ann@acme.test"),
    async "its person revokes it among their tokens"({ token }) {
      await call(token, "DELETE", `/v1/tokens/${(await call(token, "GET", "/v1/tokens")).body.items[0].id}`);
    },
  }),
)("a grant ends when %s", async ([, end]) => {
  const ann = await member();
  const tokens = await connect(ann);
  await end(ann, tokens);
  expect([await ping(tokens), (await refresh(tokens)).body.error]).toEqual([401, "invalid_grant"]);
});

test("no refresh takes a grant past the end of the token that gave it", async () => {
  const tokens = await connect(await newToken({ owner: newTeam().owner, expiresInMs: limits.mcpAccessTokenMs }));
  const { body: next } = await refresh(tokens);
  later(limits.mcpAccessTokenMs);
  expect((await refresh(next)).body.error).toBe("invalid_grant");
});
