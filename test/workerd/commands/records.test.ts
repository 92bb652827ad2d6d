import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Database } from "../../../src/objects/database.ts";
import { EventLog } from "../../../src/objects/event-log.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { ProcessRecords } from "../../../src/sandbox/processes/records.ts";

const EXITED = { outcome: "exited", exitCode: 0 };

/** `open` gives the records as a newly started object sees them. */
const withRecords = (work) =>
  runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) => {
    const database = new Database(storage);
    return work(() => new ProcessRecords({ database, events: new EventLog(database) }));
  });

function start(records, id) {
  records.reserve({ id, command: "true", state: "running", exitCode: null }, "boot");
  records.confirm(id, { pid: 1, cwd: "/" });
}

test("past the limit the oldest ended records go, and a running one never does", () =>
  withRecords((open) => {
    const records = open();
    start(records, "server");
    for (let index = 0; index < limits.processRecords + 5; index++) {
      start(records, `job-${index}`);
      records.end(`job-${index}`, EXITED);
    }
    const ids = records.list({ limit: limits.pageItems }).items.map(({ id }) => id);
    expect([ids.length, ...ids.slice(-2)]).toEqual([limits.processRecords, "job-6", "server"]);
    expect(() => records.get("job-5")).toThrow(/no process "job-5"/);
  }));

test("an ending is heard once, across resets, and the first one stands", () =>
  withRecords((open) => {
    start(open(), "job");
    const heard = [];
    for (const ending of [EXITED, { outcome: "slept", exitCode: null }]) {
      const records = open();
      records.onEnded((process) => heard.push(process));
      for (const _ of [1, 2]) records.end("job", ending);
    }
    expect(heard).toEqual([open().get("job")]);
    expect(heard[0]).toMatchObject({ state: "ended", ...EXITED });
  }));

test("a process that left something running says so until that ends, and keeps its record and its own ending", () =>
  withRecords((open) => {
    const records = open();
    start(records, "server");
    records.end("server", EXITED, true);
    for (let index = 0; index < limits.processRecords; index++) {
      start(records, `job-${index}`);
      records.end(`job-${index}`, EXITED);
    }
    expect([open().active, records.get("server").leftRunning]).toEqual([["server"], true]);
    records.end("server", { outcome: "slept", exitCode: null });
    expect(records.get("server")).toMatchObject(EXITED);
    expect([records.active, records.get("server").leftRunning]).toEqual([[], undefined]);
  }));
