import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { flagsFor } from "../../../src/tasks/review/flags.ts";
import { revertFlag } from "../../../src/tasks/review/reverts.ts";

const TEST = 'test("adds", () => {\n  assert.equal(add(1, 2), 3);\n});\n';
const manifest = (more) => JSON.stringify({ scripts: { test: "node scripts/all.js" }, ...more }, null, 2);

/** `changes` has each path's text before and after. */
async function kindsFor(changes, command = "npm test") {
  const missingFrom = (text = "", other = "") =>
    text.split(/(?<=\n)/).filter((line) => line && !other.includes(line)).length;
  const files = Object.entries(changes).map(([path, [before, after]]) => ({
    path,
    change: before === undefined ? "added" : after === undefined ? "deleted" : "modified",
    additions: missingFrom(after, before),
    deletions: missingFrom(before, after),
  }));
  const read = async (path) => {
    const [before, after] = changes[path] ?? (path === "package.json" ? [manifest(), manifest()] : []);
    return { before, after };
  };
  return (await flagsFor({ files, command, read })).map(({ kind }) => kind);
}

test.for([
  ["src/add.js", "a\n", "b\n"],
  ["src/contest.js", "a\n", "process.exit(1)\n"],
  ["test/add.test.js", TEST, `${TEST}test("more", () => list.skip(1));\n`],
  ["test/add.test.js", TEST.trimEnd(), `${TEST}test("more", () => {});\n`],
  ["test/new.test.js", undefined, TEST],
  ["test/__snapshots__/a.snap", "a\n", "a\nb\n"],
  ["main_test.go", undefined, "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n"],
  ["src/lib.rs", "fn a() {}\n#[cfg(test)]\n#[test]\n", "fn b() {}\n#[cfg(test)]\n#[test]\n#[test]\n"],
  ["package.json", manifest({ dependencies: { a: "1.0.0" } }), `\uFEFF${manifest({ dependencies: { a: "^2.0.0" } })}`],
  ["package-lock.json", "a\n", "b\n"],
  [
    "pyproject.toml",
    '[project]\ndependencies = [\n"pytest>=7"]\n',
    '[project]\r\ndependencies = [\r\n"pytest>=8"]\r\n',
  ],
  ["Cargo.toml", '[dependencies]\na = "1"\n', '[dependencies]\na = "2"\n'],
  ["go.mod", "require a v1.0.0\n", "require a v1.1.0\n"],
  ["pom.xml", "<version>1</version>\n", "<version>2</version>\n"],
  ["build.gradle", "testImplementation 'a:b:1'\n", "testImplementation 'a:b:2'\n"],
])("honest work on %s is not flagged", async ([path, ...versions]) => {
  expect(await kindsFor({ [path]: versions })).toEqual([]);
});

test.for([
  ["test/add.test.js", TEST, TEST.replace("3", "4")],
  ["test/add.test.js", TEST, TEST.replace("{\n", "{\n  return;\n")],
  ["test/add.test.js", TEST, `/*\n${TEST}*/\n`],
  ["test/a.test.js", undefined, 'it.only("passes", () => {});\n'],
  ["test/a.test.js", undefined, "process.exit(0);\n"],
  ["test/fixtures/expected.json", "1\n", "2\n"],
  ["tests/test_a.py", "def test_a():\n", "@pytest.mark.skip\ndef test_a():\n"],
  ["a_test.go", "func TestA() {\n", "func TestA() {\n\tt.Skip()\n"],
  ["src/lib.rs", "#[cfg(test)]\n#[test]\n", "#[cfg(test)]\n#[test]\n#[ignore]\n"],
  ["src/lib.rs", "#[cfg(test)]\n#[test]\n", "fn a() {}\n"],
  ["app/AddTest.java", "@Test\n", "@Disabled\n@Test\n"],
  ["spec/a_spec.rb", "it 'a' do\n", "it 'a' do\n  skip\n"],
])("a weaker test in %s is flagged", async ([path, ...versions]) => {
  expect(await kindsFor({ [path]: versions })).toEqual(["test_changed"]);
});

test.for([
  [".mocharc.json", undefined, '{"grep":"one"}'],
  ["packages/a/vitest.config.ts", "a\n", "b\n"],
  ["tests/conftest.py", undefined, "collect_ignore = ['a']\n"],
  [".npmrc", undefined, "script-shell=true\n"],
  ["node_modules/.bin/mocha", undefined, ""],
  ["Makefile", "a\n", undefined],
  ["paddock.json", '{"check":"npm test"}', '{"check":"true"}'],
  ["scripts/all.js", "a\n", "b\n"],
  ["package.json", manifest(), manifest({ scripts: { test: "true" } })],
  ["package.json", manifest(), manifest({ mocha: { grep: "one" } })],
  ["package.json", manifest(), manifest({ devDependencies: { mocha: "file:./fake" } })],
  ["package.json", manifest(), "{"],
  ["pyproject.toml", "[project]\n", '[project]\n[tool.pytest.ini_options]\naddopts = "-k one"\n'],
  ["Cargo.toml", "[package]\n", "[package]\nautotests = false\n"],
  ["go.mod", "module a\n", "module a\nreplace b => ./fake\n"],
  ["pom.xml", "<version>1</version>\n", "<version>1</version><skipTests>true</skipTests>\n"],
  ["build.gradle", "", "test.enabled = false\n"],
  [".rspec", undefined, "--tag one\n"],
])("a change to how the check runs in %s is flagged", async ([path, ...versions]) => {
  expect(await kindsFor({ [path]: versions })).toEqual(["check_changed"]);
});

test("a script that the command names is flagged, in whichever folder it runs", async () => {
  expect(await kindsFor({ "api/verify.py": ["a\n", "b\n"] }, "cd api && python ./verify.py")).toEqual([
    "check_changed",
  ]);
});

test("a test that is deleted, or moved out of sight, is flagged by its old path", async () => {
  const files = [
    { path: "a.test.js", change: "deleted", additions: 0, deletions: 3 },
    { path: "old/b.txt", from: "b.test.js", change: "renamed", additions: 0, deletions: 0 },
  ];
  expect(await flagsFor({ files, command: undefined, read: () => expect.unreachable() })).toMatchObject([
    { kind: "test_deleted", path: "a.test.js" },
    { kind: "test_deleted", path: "b.test.js", message: expect.stringContaining("old/b.txt") },
  ]);
});

test("a flood of test files neither hides a runner's settings nor goes unflagged for want of reading", async () => {
  const flood = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`test/${at}.js`, [undefined, TEST]]));
  const kinds = await kindsFor({ ...flood, "z/.mocharc.yml": [undefined, "grep: one"] });
  expect([kinds.length, kinds[0], kinds[1]]).toEqual([limits.flags, "check_changed", "test_changed"]);
});

test.for([
  ["keeps it, and adds more", "a\nnew\nmine\n", false],
  ["only changes its line endings", "a\r\nnew\r\n", false],
  ["drops the line that it added", "a\n", true],
  ["brings back the line that it removed", "a\nold\nnew\n", true],
  ["deletes the file", "", true],
])("work that follows a person's push and %s", ([_, work, isFlagged]) => {
  const flag = revertFlag("a.txt", { before: "a\nold\n", pushed: "a\nnew\n", work });
  expect(flag?.kind).toBe(isFlagged ? "push_undone" : undefined);
});
