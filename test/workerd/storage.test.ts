import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { eventsOf } from "../../src/client/events.ts";
import { Database } from "../../src/objects/database.ts";
import { EventLog } from "../../src/objects/event-log.ts";
import { seal, unseal } from "../../src/objects/sealing.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { KEEP_ALIVE_MS } from "../../src/protocol/server-sent-events.ts";

const withDatabase = (work) =>
  runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) => work(new Database(storage)));

describe("migrations", () => {
  const first = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";

  test("run once each, in order, and keep the rows", () =>
    withDatabase((database) => {
      database.migrate("notes", [first]);
      for (const _ of [1, 2]) database.migrate("notes", [first, "ALTER TABLE notes ADD pinned INTEGER DEFAULT 0"]);
      expect(database.all("SELECT * FROM notes")).toEqual([{ text: "kept", pinned: 0 }]);
    }));

  test("that fail leave the stored version whole", () =>
    withDatabase((database) => {
      database.migrate("notes", [first]);
      expect(() => database.migrate("notes", [first, "DELETE FROM notes", "NOT SQL"])).toThrow();
      expect(database.all("SELECT * FROM notes")).toEqual([{ text: "kept" }]);
    }));

  test("refuse what a newer release stored", () =>
    withDatabase((database) => {
      database.migrate("notes", [first, "SELECT 1"]);
      expect(() => database.migrate("notes", [first])).toThrow(/newer Paddock/);
    }));
});

describe("the event log", () => {
  const read = (log, query) => Array.fromAsync(eventsOf(log.read({ follow: false, ...query })));
  const say = (log, message) => log.emit({ type: "sandbox.save_failed", message });

  test("resumes from any cursor, across restarts, with nothing missed or repeated", () =>
    withDatabase(async (database) => {
      for (let index = 1; index <= 70; index++) say(new EventLog(database), String(index));
      const log = new EventLog(database);
      for (const after of [0, 1, 32, 69, 70]) {
        const messages = (await read(log, { after })).map(({ message }) => Number(message));
        expect(messages).toEqual(Array.from({ length: 70 - after }, (_, index) => after + index + 1));
      }
      expect(await read(log, { after: 0, lastEventId: 69 })).toHaveLength(1);
      expect((await read(log, { tail: 2 })).map(({ message }) => message)).toEqual(["69", "70"]);
      expect(await read(log, { tail: 100 })).toHaveLength(70);
      expect(() => log.read({ after: 71 })).toThrow(/newest event is 70/);
    }));

  test("a reader that never reads holds up no other", () =>
    withDatabase(async (database) => {
      const log = new EventLog(database);
      const stalled = log.read({ follow: true });
      const reading = Array.fromAsync(eventsOf(log.read({ follow: false })));
      for (let index = 0; index < 500; index++) say(log, "x".repeat(1000));
      expect(await reading).toHaveLength(500);
      await stalled.body.cancel();
    }));

  test("a quiet session's reader is told how far the log has got", () =>
    withDatabase(async (database) => {
      const log = new EventLog(database);
      const reader = log.read({ follow: true, session: "quiet" }).body.pipeThrough(new TextDecoderStream()).getReader();
      expect((await reader.read()).value).toBe("id: 0\n\n");
      await scheduler.wait(1);
      const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + KEEP_ALIVE_MS);
      for (const message of ["one", "two"]) say(log, message);
      expect((await reader.read().finally(() => clock.mockRestore())).value).toBe("id: 2\n\n");
      log.close();
    }));

  test("is bounded, and a cursor that has dropped out is an error", () =>
    withDatabase(async (database) => {
      const log = new EventLog(database);
      expect(() => say(log, "x".repeat(limits.eventBytes))).toThrow(/over/);
      for (let index = 0; index < 160; index++) say(log, "x".repeat(limits.eventBytes - 200));
      expect(database.number("SELECT sum(length(event)) FROM events")).toBeLessThan(
        limits.eventLogBytes + limits.eventBytes,
      );
      expect(() => log.read({ after: 1 })).toThrow(expect.objectContaining({ code: "cursor_expired" }));
    }));
});

test("a sealed secret opens only with its own key and purpose", async () => {
  const sealed = await seal(env, "rule a", "made-up-value");
  expect(sealed).not.toContain("made-up-value");
  expect(await unseal(env, "rule a", sealed)).toBe("made-up-value");
  await expect(unseal(env, "rule b", sealed)).rejects.toThrow(/does not open/);
  await expect(unseal({ PADDOCK_SECRET_KEY: "another" }, "rule a", sealed)).rejects.toThrow(/does not open/);
});
