import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Database } from "../../../src/objects/database.ts";
import { EventLog } from "../../../src/objects/event-log.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { CheckpointRecords } from "../../../src/sandbox/checkpoint-records.ts";
import { Checkouts, entryOf, WORKTREES } from "../../../src/sandbox/repository/checkouts.ts";
import { OwnRefs } from "../../../src/sandbox/repository/pushes/own-refs.ts";
import { Worktrees } from "../../../src/sandbox/repository/worktrees.ts";

const URL = "https://git.test/acme/app";
const [id, session] = [randomId(), randomId()];
const update = (branch, oldId, newId) => ({ ref: `refs/heads/paddock/${branch}`, oldId, newId });

/** The refs of a sandbox that was found with one worktree, as a fork or a sandbox of 0.1.0 is. */
function withOwnRefs(from, work) {
  return runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) => {
    const database = new Database(storage);
    const checkouts = new Checkouts({ database, events: new EventLog(database) });
    checkouts.add(entryOf({ path: `${WORKTREES}/${session}`, base: null, readable: [], session }, false));
    const needs = { database, checkouts, record: { value: { id, from } }, checkpointRecords: new CheckpointRecords() };
    work(new OwnRefs({ ...needs, worktrees: new Worktrees(needs) }));
  });
}

test.for([
  [undefined, [id, `${id}-docs`, session]],
  [randomId(), [id, `${id}-docs`]],
])("a branch that bears an id is its bearer's, and a fork gets none of its parent's", ([from, own]) =>
  withOwnRefs(from, (refs) => {
    const names = [id, `${id}-docs`, session, randomId(), `${randomId().toUpperCase()}/a`];
    expect(names.filter((name) => refs.includes(URL, update(name, undefined, "a")))).toEqual(own);
  }),
);

test("any other branch is the sandbox's while it stands where the sandbox left it", () =>
  withOwnRefs(undefined, (refs) => {
    refs.remember(URL, update("fix", "a", "b"));
    expect(["a", "b", "c"].map((tip) => refs.includes(URL, update("fix", tip)))).toEqual([true, true, false]);
    expect(refs.includes(`${URL}2`, update("fix", "b"))).toBe(false);
  }));
