import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Database } from "../../../src/objects/database.ts";
import { EventLog } from "../../../src/objects/event-log.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { Checkouts, entryOf } from "../../../src/sandbox/repository/checkouts.ts";
import { fetchSubmodules } from "../../../src/sandbox/repository/clones.ts";

test("past the limit of checkouts, only one that exists can be made again", async () => {
  await runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) => {
    const database = new Database(storage);
    const needs = { database, events: new EventLog(database) };
    const filled = new Checkouts(needs);
    for (let count = 0; count < limits.checkouts; count++) {
      filled.add(entryOf({ path: `/workspace/${count}`, base: null, readable: [] }, true));
    }
    const checkouts = new Checkouts(needs);
    expect(() => checkouts.requireRoomFor("/workspace/more")).toThrow(/Remove one first/);
    expect(checkouts.hasRoomFor("/workspace/0")).toBe(true);
  });
});

test("a repository that is its own submodule is refused at the limit", async () => {
  const itself = { parent: "/workspace", path: "again", name: "again", url: "https://git.test/acme/site" };
  const container = { call: async () => [itself] };
  await expect(fetchSubmodules(container, [itself])).rejects.toMatchObject({ code: "limit_exceeded" });
});
