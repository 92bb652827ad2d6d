import { env, exports } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { eventsOf } from "../../src/client/events.ts";
import { cutOnAbort } from "../../src/operations/cut-response.ts";
import { tokenEnded } from "../../src/protocol/errors.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { registryOf } from "../../src/registry/registry.ts";
import { ADMIN, call, newToken, sleepingSandbox } from "./support/api.ts";

const revoke = ({ id }) => call(ADMIN, "DELETE", `/v1/tokens/${id}`);
const open = ({ token }, path, init = {}) =>
  exports.default.fetch(`http://paddock.test${path}`, {
    ...init,
    headers: { authorization: `Bearer ${token}`, ...init.headers },
  });

describe.concurrent("what a token has open", () => {
  test("an event stream ends with its token, its token's maker or its token's expiry, and no other does", async () => {
    const owner = randomId();
    const { id, features } = await sleepingSandbox(owner);
    const [parent, spared] = [await newToken({ owner }), await newToken({ owner })];
    const child = (await call(parent.token, "POST", "/v1/tokens", { readOnly: true })).body;
    const brief = await newToken({ owner, expiresInMs: 1500 });
    const follow = async (token) => eventsOf(await open(token, `/v1/sandboxes/${id}/events`));
    const [survivor, ...doomed] = await Promise.all([spared, parent, child, brief].map(follow));

    await revoke(parent);
    for (const events of doomed) await expect(events.next()).rejects.toMatchObject({ code: "unauthorized" });
    await features.events.emit({ type: "sandbox.restarted", cause: "still here" });
    expect((await survivor.next()).value).toMatchObject({ cause: "still here" });
  });

  test("a request whose body is held back past the revocation does nothing", async () => {
    const owner = randomId();
    const [{ id, features }, token] = [await sleepingSandbox(owner), await newToken({ owner })];
    const { readable: body, writable } = new IdentityTransformStream();
    const held = open(token, `/v1/sandboxes/${id}`, { method: "PATCH", body });
    const writer = writable.getWriter();
    await writer.write(new TextEncoder().encode('{"labels": {"late": "yes"}}'));
    await revoke(token);
    await scheduler.wait(1200);
    await writer.close();
    expect((await held).status).toBe(401);
    expect((await features.profile.summary()).labels).toEqual({});
  });

  test("MCP keeps no stream open besides that of a tool call", async () => {
    const token = await newToken({ owner: randomId() });
    const version = "2026-07-28";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": version,
      "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const method = "subscriptions/listen";
    const stream = await open(token, "/mcp", {
      method: "POST",
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": version,
        "mcp-method": method,
      },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method,
        params: { _meta, notifications: { toolsListChanged: true } },
      }),
    });
    expect(stream.headers.get("content-type")).toContain("text/event-stream");
    expect(await stream.text()).toContain("acknowledged");
  });
});

test("the registry's wait for a token ends at its revocation", async () => {
  const owner = randomId();
  const [kept, revoked] = [await newToken({ owner }), await newToken({ owner })];
  const { tokens } = registryOf(env, owner);
  const waiting = tokens.ended([kept.id, revoked.id], limits.turnMs);
  expect(await tokens.ended([kept.id, revoked.id])).toEqual([]);
  await revoke(revoked);
  expect(await waiting).toEqual([revoked.id]);
});

test("a stream that is cut within an event breaks, so that half an event is never read", async () => {
  const body = new ReadableStream({ start: (source) => source.enqueue(new TextEncoder().encode('data: {"half')) });
  const end = new AbortController();
  const whole = new Response(body, { headers: { "content-type": "text/event-stream" } });
  const reader = cutOnAbort(whole, end.signal, () => {}).body.getReader();
  await reader.read();
  end.abort(tokenEnded());
  await expect(reader.read()).rejects.toThrow();
});

test("a ticket opens one terminal for a short time, and does nothing else", async () => {
  const owner = randomId();
  const [{ id }, { token }] = [await sleepingSandbox(owner), await newToken({ owner })];
  const terminals = `/v1/sandboxes/${id}/terminals`;
  const { ticket } = (await call(token, "POST", `${terminals}/one/ticket`)).body;
  const attach = (given, terminal) =>
    call(given, "GET", `${terminals}/${terminal}/socket`, undefined, { upgrade: "websocket" });

  expect((await attach(ticket, "one")).message).toContain("The sandbox has stopped");
  expect((await attach(ticket, "other")).code).toBe("forbidden");
  expect((await call(ticket, "GET", terminals)).code).toBe("forbidden");
  expect((await call(ticket, "POST", `${terminals}/one/ticket`)).code).toBe("forbidden");
  expect((await attach(`${ticket.slice(0, -4)}AAAA`, "one")).code).toBe("unauthorized");
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + limits.socketTokenMs);
  expect((await attach(ticket, "one").finally(() => clock.mockRestore())).code).toBe("unauthorized");
});
