import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Activity } from "../../../daemon/activity.ts";
import { mountPreviews } from "../../../daemon/previews/mount.ts";
import { Routes } from "../../../daemon/routes.ts";
import { createDaemonServer } from "../../../daemon/server.ts";
import { DAEMON_PORT, DAEMON_TOKEN_HEADER } from "../../../src/protocol/daemon/control.ts";
import { VISIT_HEADER } from "../../../src/protocol/daemon/previews.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { listen } from "../../programs/files/support.ts";

const activity = new Activity();
const daemon = { activity, routes: new Routes(), endedTokens: new EventEmitter() };
const server = createDaemonServer("token", daemon);
mountPreviews(daemon);
let url;

beforeAll(async () => {
  url = await listen(server);
});
afterAll(() => server.close().closeAllConnections());

/** An app whose replies never end. */
async function endlessApp(app = createServer((_, response) => response.write("begun"))) {
  onTestFinished(() => app.close().closeAllConnections());
  return Number(new URL(await listen(app)).port);
}

function visit(port, expiresInMs = limits.previewMs, signal = undefined) {
  const preview = JSON.stringify({ id: "one", port, expiresInMs, tokenIds: [] });
  const headers = { [DAEMON_TOKEN_HEADER]: "token", [VISIT_HEADER]: preview, "x-forwarded-host": "one.test" };
  return fetch(`${url}/previews/visit/`, { headers, signal });
}

test("the daemon itself refuses to dial its own port", async () => {
  expect(await (await visit(DAEMON_PORT)).json()).toMatchObject({ error: { code: "invalid_argument" } });
});

test("a reply that is still open breaks off when its preview expires", async () => {
  const port = await endlessApp();
  await expect((await visit(port, 1500)).text()).rejects.toThrow();
  await expect.poll(() => activity.idleMs(), { timeout: 30_000 }).toBeGreaterThan(0);
});

test("an app that does not answer is let go of when its visitor leaves, or at the limit", async () => {
  const app = createServer();
  const port = await endlessApp(app);
  const leaving = new AbortController();
  const abandoned = visit(port, undefined, leaving.signal);
  const [, unanswered] = await once(app, "request");
  leaving.abort();
  await Promise.all([expect(abandoned).rejects.toThrow(), once(unanswered, "close")]);

  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const patient = visit(port);
  await once(app, "request");
  const [timeIsUp] = timers.mock.calls.find(([, ms]) => ms === limits.previewReplyMs);
  timeIsUp();
  expect(await (await patient).text()).toContain(`none in ${limits.previewReplyMs} ms`);
});

test("a connection past the limit is refused until another has closed", async () => {
  const port = await endlessApp();
  const open = [];
  while (open.length < limits.previewConnections) open.push(await visit(port));
  expect(open.every(({ ok }) => ok)).toBe(true);
  expect((await visit(port)).status).toBe(429);
  await open[0].body.cancel();
  await expect.poll(async () => (await visit(port)).status, { timeout: 30_000 }).toBe(200);
});
