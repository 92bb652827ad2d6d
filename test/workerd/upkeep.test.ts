import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits/index.ts";
import { DAY_MS } from "../../src/protocol/limits/units.ts";
import { whyNoSnapshot } from "../../src/sandbox/machine/boot.ts";
import { nextStep } from "../../src/sandbox/machine/upkeep.ts";

const now = Date.UTC(2027, 0, 1);
const busy = { now, activeAt: now, mayNeedSave: true, idleTimeoutMs: 600_000, cleanAt: now - 1000 };
const failed = (attempts, agoMs) => ({ at: new Date(now - agoMs).toISOString(), message: "", attempts });

test("a sandbox in use is saved every few seconds, and one in which nothing has run is not", () => {
  const cleanAt = now - limits.autosaveMs;
  expect(nextStep(busy).do).toBe("wait");
  expect(nextStep({ ...busy, cleanAt }).do).toBe("save");
  expect(nextStep({ ...busy, cleanAt, mayNeedSave: false }).do).toBe("wait");
});

test("a save that is asked for comes at its time, and an idle sandbox sleeps at its own", () => {
  expect(nextStep({ ...busy, saveWantedAt: now + 2000 })).toEqual({ do: "wait", until: now + 2000 });
  expect(nextStep({ ...busy, saveWantedAt: now }).do).toBe("save");
  expect(nextStep({ ...busy, activeAt: now - 599_000, cleanAt: now })).toEqual({ do: "wait", until: now + 1000 });
  expect(nextStep({ ...busy, activeAt: now - 600_000 }).do).toBe("sleep");
});

test("retries of a failed save back off, up to a ceiling", () => {
  const waitAfter = (attempts) =>
    nextStep({ ...busy, saveWantedAt: now, saveFailure: failed(attempts, 0) }).until - now;
  expect([1, 2, 3].map(waitAfter)).toEqual([2000, 4000, 8000]);
  expect(nextStep({ ...busy, saveWantedAt: now, saveFailure: failed(1000, 300_000) }).do).toBe("save");
});

test("a snapshot is passed over before it expires, when its image has changed, or when it stands on too many", () => {
  const why = (at, imageId, depth) =>
    whyNoSnapshot({ format: 2, at: now, snapshot: { at, imageId, depth } }, { id: "a" }, now);
  expect(why(now - 28 * DAY_MS, "a", 1)).toBeUndefined();
  expect(why(now - 29.5 * DAY_MS, "a", 1)).toMatch(/expired/);
  expect(why(now, "b", 1)).toMatch(/image/);
  expect(why(now, "a", 100)).toMatch(/chain/);
});

test("without autosave a sandbox is not saved while it works, and still sleeps", () => {
  const situation = {
    now: 10 ** 7,
    activeAt: 10 ** 7,
    idleTimeoutMs: 60_000,
    cleanAt: 0,
    mayNeedSave: true,
    saveWantedAt: 1,
    autosave: false,
  };
  expect([nextStep(situation).do, nextStep({ ...situation, activeAt: 1 }).do]).toEqual(["wait", "sleep"]);
});
