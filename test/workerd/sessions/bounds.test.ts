import { expect, test, vi } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { withSessions } from "./support.ts";

const refusal = { code: "limit_exceeded" };
const longEntry = (session, id) => ({ type: "message", session, id, text: "x".repeat(limits.agentMessageBytes) });

function growConversation(store, session, bytes) {
  const gzip = "x".repeat(2 ** 19);
  for (let size = 0; size < bytes; size += gzip.length) store.conversations.append(session, { format: 1, gzip });
}

test("a session's queue is bounded", () =>
  withSessions(async ({ create, submit }) => {
    const session = await create();
    for (let count = 0; count < limits.openTurns; count++) await submit(session);
    await expect(submit(session)).rejects.toMatchObject(refusal);
  }));

test("a turn takes only so many steers", () =>
  withSessions(async ({ create, submit, store }) => {
    const session = await create();
    const { id } = await submit(session);
    await expect.poll(() => store.turns.open(id).progress.handedOver, { timeout: 30_000 }).toBeDefined();
    for (let count = 0; count < limits.steersPerTurn; count++)
      expect((await submit(session, { whenBusy: "steer" })).id).toBe(id);
    await expect(submit(session, { whenBusy: "steer" })).rejects.toMatchObject(refusal);
  }));

test("a turn past those that may run at once waits for one of them", () =>
  withSessions(async ({ create, submit, sessions }) => {
    const turns = [];
    for (let count = 0; count <= limits.runningTurns; count++) turns.push(await submit(await create()));
    expect(turns.map(({ status }) => status)).toEqual([...Array(limits.runningTurns).fill("running"), "queued"]);
    await sessions.delete(turns[0].session);
    expect((await sessions.turn(turns.at(-1).session, turns.at(-1).id)).status).toBe("running");
  }));

test("old turns go with their keys, and no prompt is kept", () =>
  withSessions(async ({ create, submit, sessions, database, spending }) => {
    spending.beforeTurn = () => "The budget is spent.";
    const session = await create();
    for (let count = 0; count < limits.keptTurns + 5; count++)
      await sessions.turn(session, (await submit(session, { idempotencyKey: String(count) })).id, 1000);
    const rows = (table) => database.number(`SELECT count(*) FROM ${table}`);
    expect(["turns", "turn_keys", "turn_inputs", "container_log"].map(rows)).toEqual([
      limits.keptTurns,
      limits.keptTurns,
      0,
      0,
    ]);
  }));

test("a transcript keeps its newest entries, and gives each once, in pages of bounded size", () =>
  withSessions(async ({ create, sessions, store }) => {
    const session = await create();
    const fitting = limits.transcriptBytes / limits.agentMessageBytes;
    for (let id = 0; id < fitting + 10; id++) store.transcripts.append(longEntry(session, id));
    const ids = [];
    let cursor;
    do {
      const page = sessions.transcript(session, { cursor, limit: 1000 });
      expect(JSON.stringify(page).length).toBeLessThan(limits.transcriptPageBytes);
      ids.push(...page.items.map(({ id }) => id));
      cursor = page.cursor;
    } while (cursor);
    expect(ids).toEqual(Array.from({ length: fitting }, (_, index) => index + 10));
  }));

test("a transcript says that its start has gone, and refuses a cursor from there", () =>
  withSessions(async ({ create, sessions, store }) => {
    const session = await create();
    const append = (count) =>
      Array.from({ length: count }, (_, id) => store.transcripts.append(longEntry(session, id)));
    const read = (cursor) => sessions.transcript(session, { cursor, limit: 1 });
    append(2);
    const { cursor, truncated } = read();
    expect(truncated).toBeUndefined();
    append(limits.transcriptBytes / limits.agentMessageBytes - 1);
    expect(read(cursor).items[0].id).toBe(1);
    append(1);
    expect(() => read(cursor)).toThrow(expect.objectContaining({ code: "cursor_expired" }));
    expect(read().truncated).toBe(true);
  }));

test("a delete that does not reach the daemon can be repeated", () =>
  withSessions(async ({ create, sessions, daemon }) => {
    const session = await create();
    daemon.call = vi.fn().mockRejectedValueOnce(new Error("The connection broke."));
    await expect(sessions.delete(session)).rejects.toThrow(/broke/);
    await sessions.delete(session);
    expect(daemon.call).toHaveBeenCalledTimes(2);
    expect(() => sessions.get(session)).toThrow(/no session/);
  }));

test("closed requests are forgotten in time, and a waiting one never", () =>
  withSessions(async ({ store: { requests } }) => {
    requests.add("s", { id: "waiting" });
    for (let id = 0; id <= limits.keptRequests; id++) {
      requests.add("s", { id: `r${id}` });
      requests.close(`r${id}`, "denied");
    }
    expect(() => requests.get("s", "r0")).toThrow(/no request/);
    expect(() => requests.get("s", "r1")).toThrow(/denied/);
    expect(requests.waiting("s")).toEqual([{ id: "waiting" }]);
  }));

test("a checkpoint cuts a transcript to fit, and refuses rather than cut a conversation", () =>
  withSessions(async ({ create, store, checkpointRecords }) => {
    const session = await create();
    const grow = (bytes) => growConversation(store, session, bytes);
    for (let id = 0; id < 40; id++) store.transcripts.append(longEntry(session, id));
    grow(limits.conversationBytes);
    const packed = await checkpointRecords.pack();
    expect(JSON.stringify(packed).length).toBeLessThan(limits.checkpointRecordBytes);
    expect(packed.sessions.sessions[0].transcript.entries.at(-1).id).toBe(39);

    grow(limits.checkpointRecordBytes - limits.conversationBytes);
    await expect(checkpointRecords.pack()).rejects.toMatchObject({ code: "too_large" });
  }));

test("in a checkpoint a long transcript has the room that others leave, and a fork says if it was cut", async () => {
  const packs = [];
  await withSessions(async ({ create, store, checkpointRecords }) => {
    const session = await create();
    for (let count = 0; count < 9; count++) await create();
    for (let id = 0; id < 20; id++) store.transcripts.append(longEntry(session, id));
    packs.push(await checkpointRecords.pack());
    growConversation(store, session, limits.conversationBytes);
    packs.push(await checkpointRecords.pack());
  });
  const starts = [];
  for (const packed of packs) {
    await withSessions(async ({ checkpointRecords, sessions }) => {
      await checkpointRecords.unpack(packed, "fork");
      const { items, truncated = false } = sessions.transcript(sessions.list({ limit: 1 }).items[0].id, { limit: 1 });
      starts.push({ isFirst: items[0].id === 0, truncated });
    });
  }
  expect(starts).toEqual([
    { isFirst: true, truncated: false },
    { isFirst: false, truncated: true },
  ]);
});
