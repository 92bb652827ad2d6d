import { expect, onTestFinished, test, vi } from "vitest";
import { Activity } from "../../daemon/activity.ts";
import { Routes } from "../../daemon/routes.ts";
import { createDaemonServer } from "../../daemon/server.ts";
import { DAEMON_TOKEN_HEADER } from "../../src/protocol/daemon/control.ts";
import { listen } from "../programs/files/support.ts";

test("a feature that failed to load is tried again by the next call, and loads only once", async () => {
  const routes = new Routes();
  const mount = vi.fn(async () => routes.on("terminals/list", () => ({ items: [] })));
  routes.defer(["terminals"], mount.mockRejectedValueOnce(new Error("EMFILE: too many open files")));
  const server = createDaemonServer("token", { routes, activity: new Activity() });
  onTestFinished(() => server.close().closeAllConnections());
  const url = await listen(server);
  const list = async () =>
    (await fetch(`${url}/terminals/list`, { headers: { [DAEMON_TOKEN_HEADER]: "token" } })).json();

  expect(await list()).toMatchObject({ error: { message: expect.stringContaining("EMFILE") } });
  expect(await Promise.all([list(), list()])).toEqual([{ items: [] }, { items: [] }]);
  expect(mount).toHaveBeenCalledTimes(2);
});
