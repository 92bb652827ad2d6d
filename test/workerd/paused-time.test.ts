import { Mutex } from "async-mutex";
import { expect, test } from "vitest";
import { DaemonClient } from "../../src/sandbox/machine/daemon-client.ts";
import { PausedTime } from "../../src/sandbox/machine/paused-time.ts";

test("a call's time limit waits out a save's pause, and then runs out", async () => {
  const pausedTime = new PausedTime();
  const silent = { daemonPort: () => ({ fetch: () => new Promise(() => {}) }), largeReplies: new Mutex() };
  const daemon = new DaemonClient(silent, "token", { passive: true, pausedTime });
  const order = [];
  const call = daemon.call("status", undefined, { timeoutMs: 50 }).catch(({ code }) => order.push(code));
  await pausedTime.during(() => scheduler.wait(200).then(() => order.push("pause over")));
  await call;
  expect(order).toEqual(["pause over", "interrupted"]);
});
