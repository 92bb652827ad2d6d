import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { splitRunHeader } from "../../../src/protocol/run-header.ts";
import { SessionTable } from "../../../src/sandbox/sessions/session-table.ts";
import { TurnTable } from "../../../src/sandbox/sessions/turn-table.ts";
import { withSessions } from "./support.ts";

const piece = (text, bytes = 1) => ({ format: 1, id: "c", file: "f", gzip: text.repeat(bytes) });
const grant = { format: 1, grant: "0".repeat(64) };
const settings = { cwd: "/workspace", mode: "build", approvals: "never", requestTimeoutMs: 60_000 };
const record = { id: "s", agent: "claude", settings };

const sentTo = (daemon, name) => daemon.call.mock.calls.filter(([each]) => each === name).map(([, input]) => input);
const conversationSentTo = (daemon) => sentTo(daemon, "agents/loadConversation").flatMap(({ entries }) => entries);

async function promptHandedOver(harness, turn) {
  const store = await harness.store();
  await expect.poll(() => store.operation(turn.session, turn.id), { timeout: 30_000 }).toBeDefined();
  return splitRunHeader(store.operation(turn.session, turn.id).input).prompt;
}

/** Writes a log as the harness of Paddock 0.1.0 did. */
function writeHarnessLog(database, log, entries) {
  database.run(`CREATE TABLE IF NOT EXISTS container_log (session TEXT NOT NULL, log TEXT NOT NULL, seq INTEGER NOT NULL,
    part INTEGER NOT NULL, id TEXT, data TEXT NOT NULL, created_at INTEGER NOT NULL, PRIMARY KEY (session, log, seq, part))`);
  const partChars = 256 * 1024;
  for (const [index, entry] of entries.entries()) {
    const json = JSON.stringify(entry);
    for (let part = 0; part * partChars < json.length; part++) {
      const data = json.slice(part * partChars, (part + 1) * partChars);
      database.run("INSERT INTO container_log VALUES ('s', ?, ?, ?, NULL, ?, 0)", log, index + 1, part, data);
    }
  }
}

test("a conversation and queued prompts that 0.1.0 kept in the harness's tables are moved whole, and run", () => {
  const conversation = [..."abcdefghijkl"].map((letter) => piece(letter, 600_000)).toSpliced(3, 0, grant);
  const images = [{ mediaType: "image/png", data: "A".repeat(3_000_000) }];
  const inputs = { first: { prompt: "é".repeat(200_000), images: [] }, second: { prompt: "Then this.", images } };
  const stored = (database) => {
    new SessionTable(database).add(record);
    writeHarnessLog(database, "engine", conversation);
    for (const [id, input] of Object.entries(inputs)) {
      const turn = { id, session: "s", status: id === "first" ? "running" : "queued" };
      new TurnTable(database).add({ turn, progress: { timeoutMs: 60_000, steers: 0 } });
      const header = { ...settings, agent: "claude", images: input.images.length };
      writeHarnessLog(database, `order:${id}`, [{ header, ...input }]);
    }
  };
  return withSessions(async ({ database, daemon, harness }) => {
    expect(database.number("SELECT count(*) FROM container_log")).toBe(0);
    expect(await promptHandedOver(harness, { session: "s", id: "first" })).toBe(inputs.first.prompt);
    expect(conversationSentTo(daemon)).toEqual(conversation);

    await harness.abort({ session: "s", operationId: "first" });
    expect(await promptHandedOver(harness, { session: "s", id: "second" })).toBe("Then this.");
    expect(sentTo(daemon, "agents/images")).toEqual([{ session: "s", images }]);
  }, stored);
});

test("a conversation and a queued prompt outlive all that the harness has stored", () =>
  withSessions(async ({ create, submit, store, database, daemon, harness }) => {
    const session = await create();
    store.conversations.append(session, piece("a"));
    const [first, second] = [await submit(session), await submit(session, { prompt: "Then this." })];
    await promptHandedOver(harness, first);
    database.run("DELETE FROM container_log");
    daemon.call.mockClear();

    await harness.abort({ session, operationId: first.id });
    expect(await promptHandedOver(harness, second)).toBe("Then this.");
    expect(conversationSentTo(daemon)).toEqual([piece("a")]);
  }));

test("a checkpoint of 0.1.0 opens with its conversation, and a fork of a session gets a copy", () =>
  withSessions(async ({ checkpointRecords, sessions, submit, daemon, harness }) => {
    const conversation = [piece("a"), grant, piece("b")];
    const stored = { format: 1, sessions: [{ record, conversation, transcript: { start: 0, entries: [] } }] };
    await checkpointRecords.unpack({ sessions: stored }, "fork");
    expect(await checkpointRecords.pack()).toEqual({ sessions: stored });

    const fork = await sessions.fork("s", {});
    await sessions.delete("s");
    await promptHandedOver(harness, await submit(fork.id));
    expect(conversationSentTo(daemon)).toEqual(conversation);
  }));

test("a change to a conversation that is cut off leaves it as it was", () =>
  withSessions(async ({ store: { conversations } }) => {
    const send = (text, index, count, replaces) =>
      conversations.update("s", { entry: piece(text), index, count, replaces });
    send("a", 0, 1, false);
    send("lost", 0, 2, true);
    expect(conversations.read("s")).toEqual([piece("a")]);
    send("b", 0, 1, false);
    expect(conversations.read("s")).toEqual([piece("a"), piece("b")]);
    send("c", 0, 2, true);
    send("d", 1, 2, true);
    expect(conversations.read("s")).toEqual([piece("c"), piece("d")]);
  }));

test("a daemon cannot fill the object with one conversation", () =>
  withSessions(async ({ store: { conversations }, database }) => {
    const update = { entry: piece("a"), index: 0, count: 1, replaces: false };
    conversations.update("s", update);
    database.run("UPDATE conversations SET bytes = ?", 4 * limits.storedConversationBytes);
    expect(() => conversations.update("s", update)).toThrow(expect.objectContaining({ code: "too_large" }));
  }));
