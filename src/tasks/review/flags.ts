import type { ChangedFile } from "../../protocol/api/diff-files.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Flag } from "../../protocol/tasks/task.ts";
import { isCheckSetting, manifestReader } from "./check-settings.ts";
import { isCode, isTestFile, linesNotIn, switchesTestsOff } from "./test-files.ts";

/** Each read is a call to a container. */
const MAX_READS = 100;
const RUST_TEST = /#\[(\w+::)?test\]|\bassert(_eq|_ne)?!/;
/** The most telling first, since only so many are shown. */
const ORDER: readonly Flag["kind"][] = ["check_changed", "test_deleted", "test_changed"];

interface Versions {
  readonly before?: string | undefined;
  readonly after?: string | undefined;
}

interface Diff {
  readonly files: readonly ChangedFile[];
  readonly command: string | undefined;
  /** A side is absent if the file does not exist there, or cannot be read as text. */
  read(path: string): Promise<Versions>;
}

type Finding = [kind: Flag["kind"], what: string] | undefined;

/** What in a diff could make its check pass for the wrong reason. It goes by names and patterns, so it proves nothing. */
export async function flagsFor(diff: Diff): Promise<Flag[]> {
  let reads = 0;
  const read: Diff["read"] = async (path) => (reads++ < MAX_READS ? diff.read(path) : {});
  const named = await namedByCheck(diff);
  const flags: Flag[] = [];
  // Manifests first, so that a flood of test files cannot use up the reads.
  for (const file of diff.files.toSorted((a, b) => Number(!manifestReader(a.path)) - Number(!manifestReader(b.path)))) {
    const finding = await findingFor(file, named, () => read(file.path));
    const path = file.from ?? file.path;
    if (finding) flags.push({ kind: finding[0], path, message: `${path} ${finding[1]}.` });
  }
  return flags.sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind)).slice(0, limits.flags);
}

/** The words of the check's command, and of the package's scripts if it goes through those. */
async function namedByCheck({ command = "", files, read }: Diff): Promise<Set<string>> {
  const wordsOf = (text: string): string[] =>
    text.split(/[\s"'`=;&|()<>\\]+/).map((word) => word.replace(/^(\.\/|\/workspace\/)/, ""));
  const words = new Set(wordsOf(command));
  if (/\b(npm|pnpm|yarn|bun)\b/.test(command) && files.some(({ path }) => isCode(path) && !isTestFile(path))) {
    const { before = "", after = "" } = await read("package.json");
    for (const [, name = "", script = ""] of (after || before).matchAll(
      /"(?:pre|post)?([\w:-]{1,64})": ?"(.{1,1000})/g,
    )) {
      if (words.has(name)) for (const word of wordsOf(script.split(/(?<!\\)"/, 1)[0] ?? "")) words.add(word);
    }
  }
  return words;
}

async function findingFor(
  file: ChangedFile,
  named: ReadonlySet<string>,
  read: () => Promise<Versions>,
): Promise<Finding> {
  const paths = [file.path, file.from ?? file.path];
  if (paths.some(isCheckSetting)) return ["check_changed", `was ${pastTense(file)}, and can change how the check runs`];
  if (paths.some(isTestFile)) return testFinding(file, read);
  const settingsIn = manifestReader(file.path) ?? manifestReader(file.from ?? "");
  if (settingsIn) return manifestFinding(file, await read(), settingsIn);
  // The command may go into a folder first.
  const isNamed = (path: string): boolean =>
    path.split("/").some((_, at, parts) => named.has(parts.slice(at).join("/")));
  if (paths.some(isNamed)) return ["check_changed", `was ${pastTense(file)}, and the check's command uses it`];
  return file.change === "modified" && file.path.endsWith(".rs") ? inlineTestFinding(await read()) : undefined;
}

async function testFinding(file: ChangedFile, read: () => Promise<Versions>): Promise<Finding> {
  const { change, path, from, deletions } = file;
  if (change === "deleted") return ["test_deleted", "was deleted"];
  if (from !== undefined && isTestFile(from)) {
    return [
      isTestFile(path) ? "test_changed" : "test_deleted",
      `was moved to ${path}, where the check may not find it`,
    ];
  }
  const isNew = change !== "modified";
  const changed: Finding = ["test_changed", "had lines changed or removed"];
  // git counts a last line as removed when it only gains its line break.
  if (!isNew && (deletions === null || deletions > (isCode(path) ? 1 : 0))) return changed;
  if (!isCode(path)) return undefined;

  const { before = isNew ? "" : undefined, after } = await read();
  if (before === undefined || after === undefined)
    return ["test_changed", `was ${pastTense(file)}, and could not be read`];
  if (!isNew && linesNotIn(before, after).length > 0) return changed;
  const isOff = switchesTestsOff(linesNotIn(after, before), { isNew });
  return isOff ? ["test_changed", "gained a line that can skip tests or end the run"] : undefined;
}

function manifestFinding(file: ChangedFile, versions: Versions, settingsIn: (text: string) => string): Finding {
  const { before = file.change === "added" ? "" : undefined, after } = versions;
  const isSame = before !== undefined && after !== undefined && settingsIn(before) === settingsIn(after);
  return isSame
    ? undefined
    : ["check_changed", `was ${pastTense(file)}, with scripts or settings that can change how the check runs`];
}

/** Rust keeps unit tests in the file that they test. */
function inlineTestFinding({ before = "", after = "" }: Versions): Finding {
  const testsOf = (text: string): string =>
    text.slice(text.includes("#[cfg(test)]") ? text.indexOf("#[cfg(test)]") : text.length);
  if (!after || !testsOf(before)) return undefined;
  const isWeaker =
    linesNotIn(testsOf(before), testsOf(after)).some((line) => RUST_TEST.test(line)) ||
    switchesTestsOff(linesNotIn(testsOf(after), testsOf(before)), { isNew: false });
  return isWeaker ? ["test_changed", "had tests in it changed, removed or switched off"] : undefined;
}

function pastTense({ change }: ChangedFile): string {
  return change === "modified" ? "changed" : change;
}
