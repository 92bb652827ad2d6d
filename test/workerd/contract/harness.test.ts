// What we assume of ContainerHarness and ContainerDaemon. If an upgrade of `agents` breaks one of
// these, read src/sandbox/machine/harness.ts before changing it.
import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { ContainerHarness, containerAgent } from "agents/harness/container";
import { ContainerDaemon, echoAdapter } from "agents/harness/container/daemon";
import { Lifecycle } from "agents/lifecycle";
import { expect, test } from "vitest";
import { randomId } from "../../../src/protocol/ids.ts";
import { Harness } from "../../../src/sandbox/machine/harness.ts";

/** Runs `work` in an empty object. `machine.daemon` stands for the container, and `start` for a start of the object. */
function inObject(work) {
  return runInDurableObject(env.SANDBOXES.getByName(randomId()), async (object, ctx) => {
    const machine = {
      daemon: undefined,
      paths: [],
      boot(adapter = echoAdapter, options = {}) {
        machine.daemon = new ContainerDaemon({ adapter, runtimeId: randomId(), ...options });
      },
      ifRunning: async () => machine.daemon && { send: async (path) => connect(machine, path) },
    };
    let lifecycle;
    async function start(harness = new Harness(machine)) {
      await lifecycle?.dispose();
      lifecycle = new Lifecycle(object).use(harness);
      await lifecycle.start();
      await harness.createSession("s");
      return harness;
    }
    object.alarm = () => lifecycle.alarm();
    try {
      await work({ machine, start });
    } finally {
      object.alarm = () => {};
      await lifecycle.dispose();
      await ctx.storage.deleteAlarm();
    }
  });
}

function connect(machine, path) {
  machine.paths.push(path);
  const [webSocket, server] = Object.values(new WebSocketPair());
  server.accept();
  const { receive, closed } = machine.daemon.connect(path.split("/").at(-1), server);
  server.addEventListener("message", ({ data }) => receive(data));
  server.addEventListener("close", closed);
  return new Response(null, { status: 101, webSocket });
}

async function listen(harness, heard) {
  (await harness.session("s").events()).start((events) => heard.push(...events));
}

/** An adapter whose one turn reports what the test tells it to. */
function puppet() {
  const { promise, resolve } = Promise.withResolvers();
  const state = { runs: 0, finish: () => resolve({ status: "done", text: "" }) };
  const open = ({ emit }) => {
    state.emit = (value) => emit({ type: "raw", value });
    return { run: () => ++state.runs && promise, close: async () => {} };
  };
  return Object.assign(state, { id: "puppet", version: "1", open });
}

const session = "s";
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

test("it runs a turn with nothing but a socket to a running container", () =>
  inObject(async ({ machine, start }) => {
    machine.boot();
    const harness = await start();
    expect(await harness.prompt("hi", { session })).toMatchObject({ status: "done", text: "echo: hi (turn 1)" });
    expect(machine.paths).toEqual(["sessions/s"]);
  }));

test("its idle job would snapshot and destroy the container, and ours is held back", () =>
  inObject(async ({ start }) => {
    const used = [];
    const container = new Proxy(
      {},
      { get: (_, name) => name === "running" || (async () => used.push(name) && { id: "x" }) },
    );
    const agent = containerAgent({ adapter: "a", image: "i" });
    const stock = await start(new ContainerHarness({ container, agent }));
    const job = stock.lifecycle.jobs.list().find(({ fn }) => fn === "idle");
    await stock.onJob({ job });
    expect(used).toEqual(expect.arrayContaining(["snapshotContainer", "destroy"]));

    const harness = await start();
    const heard = [];
    await listen(harness, heard);
    await harness.onJob({ job });
    expect(heard).toEqual([]);
  }));

test("it cannot start a container: with none, a turn only waits", () =>
  inObject(async ({ machine, start }) => {
    const harness = await start();
    const { operationId } = await harness.submit("hi", { session });
    await eventually(() => harness.lifecycle.jobs.list().some(({ payload }) => payload?.failures > 0)).toBe(true);
    expect(await harness.pending()).toMatchObject([{ status: "queued" }]);
    machine.boot();
    expect((await harness.wait(operationId, { session })).status).toBe("done");
  }));

test("once settled turns are forgotten, it keeps nothing of their prompts", () =>
  inObject(async ({ machine, start }) => {
    machine.boot();
    const harness = await start();
    const { operationId: id } = await harness.prompt("hi", { session });
    await harness.forgetTurn({ id, session });
    expect(await harness.messages({ session })).toEqual([]);
    expect((await harness.store()).operations()).toEqual([]);
    expect((await harness.prompt("again", { session })).text).toContain("turn 2");
  }));

test("after a reset, repeating the operation resumes it, and each event comes once", () =>
  inObject(async ({ machine, start }) => {
    const adapter = puppet();
    machine.boot(adapter);
    const heard = [];
    const listening = () => {
      const harness = new Harness(machine);
      harness.listen({ onMessage: (_, value) => heard.push(value), onSettled: (_, { status }) => heard.push(status) });
      return harness;
    };
    const turn = { session, id: "t" };
    await (await start(listening())).sendTurn(turn, "hi");
    await eventually(() => adapter.runs).toBe(1);
    adapter.emit(1);
    await eventually(() => heard).toEqual([1]);

    const after = await start(listening());
    adapter.emit(2);
    await after.resumeTurn(turn);
    adapter.finish();
    await eventually(() => heard).toEqual([1, 2, "done"]);
    expect(adapter.runs).toBe(1);
  }));

test.each([
  [{}, 10_000],
  [{ maxKeptFrames: 20_000 }, 10_500],
])("a daemon with %o keeps %i frames for an object that is away", async (options, kept) => {
  const adapter = puppet();
  const sent = [];
  const daemon = new ContainerDaemon({ adapter, runtimeId: "r", ...options });
  const { receive } = daemon.connect(session, { send: (text) => sent.push(JSON.parse(text)), close() {} });
  receive(JSON.stringify({ type: "open", generation: 1, settings: {}, restore: [] }));
  await eventually(() => adapter.emit).toBeDefined();
  for (let count = 0; count < 10_500; count++) adapter.emit(count);
  receive(JSON.stringify({ type: "replay", after: 0 }));
  await eventually(() => sent.at(-1).type).toBe("caught-up");
  expect(sent.filter(({ type }) => type === "frame")).toHaveLength(kept);
});
