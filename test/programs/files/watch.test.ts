import { appendFileSync, linkSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventsOf } from "../../../src/client/events.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { newRoot, useHelper } from "./support.ts";

const helper = useHelper();

async function watch(input) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const events = eventsOf(await helper("watchFiles", input, { signal: leaving.signal }));
  expect((await events.next()).value).toEqual({ type: "ready" });
  /** The changes that `change` causes. The helper shares this thread, so it sees them all at once. */
  async function after(change, count) {
    change();
    const seen = [];
    while (seen.length < count) seen.push((await events.next()).value);
    return seen.map(({ type, path }) => `${type} ${path.slice(input.root.length + 1)}`).sort();
  }
  return { events, after, leave: () => leaving.abort() };
}

test("changes are reported at any depth, also in a folder that is new, moved or made again", async () => {
  const root = newRoot();
  const at = (path) => join(root, path);
  const make = (folder) => () => {
    mkdirSync(at(folder), { recursive: true });
    writeFileSync(at(`${folder}/f`), "");
  };
  const { after } = await watch({ root });
  expect(await after(make("a/b"), 3)).toEqual(["created a", "created a/b", "created a/b/f"]);
  expect(await after(() => renameSync(at("a/b"), at("c")), 4)).toEqual([
    "created c",
    "created c/f",
    "removed a/b",
    "removed a/b/f",
  ]);
  expect(await after(() => appendFileSync(at("c/f"), "more"), 1)).toEqual(["modified c/f"]);
  expect(await after(() => rmSync(at("c"), { recursive: true }), 2)).toEqual(["removed c", "removed c/f"]);
  expect(await after(make("c"), 2)).toEqual(["created c", "created c/f"]);
  expect(await after(() => appendFileSync(at("c/f"), "more"), 1)).toEqual(["modified c/f"]);
});

test("it looks neither through a symlink nor into an excluded folder, and says when its folder goes", async () => {
  const root = newRoot();
  mkdirSync(join(root, "node_modules"));
  symlinkSync("..", join(root, "up"));
  const { after, events } = await watch({ root });
  const touch = () => ["up/secret", "node_modules/x", "seen"].map((path) => writeFileSync(join(root, path), ""));
  expect(await after(touch, 1)).toEqual(["created seen"]);
  rmSync(root, { recursive: true });
  await expect(Array.fromAsync(events)).rejects.toMatchObject({ code: "not_found" });
});

test("a tree with more entries than the limit is refused", async () => {
  const root = newRoot();
  for (let index = 0; index <= limits.watchedEntries; index++) {
    // Links are the quickest entries to make, and a file can have only so many.
    if (index % 1000 === 0) writeFileSync(join(root, String(index)), "");
    else linkSync(join(root, String(index - (index % 1000))), join(root, String(index)));
  }
  await expect(watch({ root })).rejects.toMatchObject({ message: expect.stringContaining(`${limits.watchedEntries}`) });
});

test("a watch past the limit is refused until another has left", async () => {
  const root = newRoot();
  const open = [];
  // Those of earlier tests may still be leaving.
  while (open.length < limits.watches) open.push(await vi.waitFor(() => watch({ root }), 30_000));
  await expect(watch({ root })).rejects.toMatchObject({ code: "limit_exceeded" });
  open[0].leave();
  await expect.poll(() => watch({ root }), { timeout: 30_000 }).toBeDefined();
});
