import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { eventsOf } from "../../../src/client/events.ts";
import { Database } from "../../../src/objects/database.ts";
import { EventLog } from "../../../src/objects/event-log.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { Processes } from "../../../src/sandbox/processes/processes.ts";

const request = { command: "deploy", idempotencyKey: "key" };
const started = { pid: 7, cwd: "/workspace" };

/** Processes over a connection that loses the first start's `request` or `reply`. */
function losing(lost, work) {
  return runInDurableObject(env.SANDBOXES.getByName(randomId()), async (_, { storage }) => {
    const ran = [];
    let [starts, observer] = [0];
    async function call(route, input) {
      if (route !== "processes/start") {
        await scheduler.wait(5);
        return { version: "1", processes: ran.map((id) => ({ id, started, outputBytes: 0 })) };
      }
      const loss = ++starts === 1 && lost;
      if (loss !== "request") ran.push(input.id);
      if (loss) throw new PaddockError("interrupted", "The connection broke.");
      return started;
    }
    const machine = {
      use: async (use) => use(await { call }),
      ifRunning: async () => ({ call }),
      bootId: () => "boot",
      observe(given) {
        observer = given;
      },
    };
    const database = new Database(storage);
    const events = new EventLog(database);
    const processes = new Processes({ machine, database, events, jobs: { define() {} }, onStart() {} });
    await work({ processes, ran, events }).finally(() => observer.stopped("slept"));
  });
}

test.for(["request", "reply"])("a keyed start whose %s was lost runs once when it is repeated", (lost) =>
  losing(lost, async ({ processes, ran, events }) => {
    await expect(processes.start(request)).rejects.toMatchObject({ code: "interrupted" });
    const process = await processes.start(request);
    expect(process).toMatchObject({ state: "running", ...started });
    expect(ran).toEqual([process.id]);
    expect(await Array.fromAsync(eventsOf(events.read({ follow: false })))).toMatchObject([
      { type: "process.started" },
    ]);
  }),
);

test("starts under one key at once are one process, and the key fits no other request", () =>
  losing(undefined, async ({ processes, ran }) => {
    const [first, second] = await Promise.all([processes.start(request), processes.start(request)]);
    expect([second, ran]).toEqual([first, [first.id]]);
    await expect(processes.start({ ...request, command: "other" })).rejects.toMatchObject({ code: "conflict" });
  }));
