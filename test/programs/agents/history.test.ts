import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { record, restore } from "../../../daemon/agents/acp/history/files.ts";
import { JOURNAL, journalFormat } from "../../../daemon/agents/acp/history/journal.ts";

const HISTORY = { folder: "kept" };

function newHome() {
  const home = mkdtempSync(join(tmpdir(), "paddock-history-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, "kept"));
  return home;
}

const linesOf = (home) => readFileSync(join(home, JOURNAL), "utf8").match(/.*?\n/gs);

/** The folder as a new process gets it from these lines. */
async function restored(lines, history = HISTORY) {
  const home = newHome();
  mkdirSync(join(home, "paddock"));
  writeFileSync(join(home, JOURNAL), journalFormat.dropCompacted(lines).join(""));
  await restore(home, history);
  return join(home, "kept");
}

const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "hex")]));

test("wherever the journal is cut off, the files come back as of the last complete change", async () => {
  const home = newHome();
  const path = (name) => join(home, "kept", name);
  const everyByte = Buffer.from(Array.from({ length: 9000 }, (_, index) => index % 256));
  const changes = [
    () => writeFileSync(path("a"), everyByte),
    () => writeFileSync(path("b"), "\u2028😀\r\n"),
    () => writeFileSync(path("a"), everyByte.subarray(0, 4096)),
    () => rmSync(join(home, "paddock/history-index.json")),
    () => writeFileSync(path("a"), Buffer.concat([everyByte, everyByte])),
    () => rmSync(path("b")),
    () => writeFileSync(path("b"), ""),
  ];
  const states = [{ lines: 0, contents: {} }];
  for (const change of changes) {
    change();
    await record(home, HISTORY);
    states.push({ lines: linesOf(home).length, contents: contentsOf(join(home, "kept")) });
  }
  const lines = linesOf(home);
  for (let count = 1; count <= lines.length; count++) {
    const { contents } = states.findLast((state) => state.lines <= count);
    expect(contentsOf(await restored(lines.slice(0, count))), `${count} lines`).toEqual(contents);
  }
});

test("a database is copied with what its log has committed, and a small change adds little", async () => {
  const home = newHome();
  using database = new DatabaseSync(join(home, "kept/sessions.db"));
  database.exec("PRAGMA journal_mode = WAL; CREATE TABLE said (text); INSERT INTO said VALUES (hex(zeroblob(200000)))");
  await record(home, HISTORY);
  const before = statSync(join(home, JOURNAL)).size;
  await record(home, HISTORY);
  expect(statSync(join(home, JOURNAL)).size).toBe(before);

  database.exec("INSERT INTO said VALUES ('committed'); BEGIN; INSERT INTO said VALUES ('not yet')");
  await record(home, HISTORY);
  expect(statSync(join(home, JOURNAL)).size - before).toBeLessThan(before / 4);
  const folder = await restored(linesOf(home), { ...HISTORY, onRestore: "DELETE FROM said WHERE rowid = 1" });
  using copy = new DatabaseSync(join(folder, "sessions.db"));
  expect(copy.prepare("SELECT text FROM said").all()).toEqual([{ text: "committed" }]);
});

test("what is needed stays in step with the files, however often they are rewritten", async () => {
  const home = newHome();
  for (const letter of "abcdefghijkl") {
    writeFileSync(join(home, "kept/state"), letter.repeat(500_000));
    await record(home, HISTORY);
  }
  expect(journalFormat.dropCompacted(linesOf(home)).join("").length).toBeLessThan(3_000_000);
});

test("files that have all been removed are a fault, and not an empty conversation", async () => {
  const home = newHome();
  writeFileSync(join(home, "kept/state"), "x");
  await record(home, HISTORY);
  rmSync(join(home, "kept"), { recursive: true });
  await expect(record(home, HISTORY)).rejects.toThrow("removed");
});
