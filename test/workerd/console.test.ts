import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import worker from "../../src/index.ts";
import { ADMIN, call, newToken } from "./support/api.ts";

const ASSETS = { fetch: async ({ url }) => new Response(`asset ${new URL(url).pathname}`) };
const get = (url) => worker.fetch(new Request(url), { ...env, ASSETS }, createExecutionContext());

test.each(["/", "/docs"])("%s needs no token, and may load nothing from elsewhere or inline", async (path) => {
  const { status, headers } = await get(`http://paddock.test${path}`);
  const policy = headers.get("content-security-policy");
  expect(status).toBe(200);
  expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'.*require-trusted-types-for 'script'/);
  // A diff's images and the reference's icons are data URLs, which make no request.
  expect(policy.replace("img-src 'self' data:;", "").replace(/font-src data:$/, "")).not.toMatch(/unsafe|\*|:/);
  expect(headers.has("set-cookie")).toBe(false);
});

test("assets are for this origin alone", async () => {
  const response = await get("http://paddock.test/assets/console.js");
  expect(await response.text()).toBe("asset /console.js");
  expect(response.headers.get("cross-origin-resource-policy")).toBe("same-origin");
});

test.each(["/", "/docs", "/assets/console.js", "/mcp"])("a preview's hostname does not serve %s", async (path) => {
  const response = await get(`http://3000-${"a".repeat(20)}-${"b".repeat(20)}.localhost${path}`);
  expect((await response.json()).error).toEqual({ code: "not_found", message: "There is no such sandbox." });
});

test("with no assets binding there is no console, and the API works", async () => {
  expect(await call(undefined, "GET", "/")).toMatchObject({ status: 404, message: expect.stringContaining("ASSETS") });
  expect((await call(ADMIN, "GET", "/v1/me")).status).toBe(200);
});

test("a token counts as a WebSocket's subprotocol, and never in a cookie or a query", async () => {
  const { token } = await newToken({ owner: "sockets" });
  const me = (headers, query = "") => call(undefined, "GET", `/v1/me${query}`, undefined, headers);
  expect((await me({ "sec-websocket-protocol": `paddock, bearer.${token}` })).body.owner).toBe("sockets");
  expect((await me({ "sec-websocket-protocol": "paddock, bearer.wrong" })).code).toBe("unauthorized");
  expect((await me({ cookie: `paddock.token=${token}; token=${token}` })).code).toBe("unauthorized");
  expect((await me({}, `?token=${token}`)).code).toBe("unauthorized");
});
