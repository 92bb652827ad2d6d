import { plain } from "../../protocol/plain-text.ts";
import type { TestCounts } from "../../protocol/tasks/task.ts";

/** No summary is longer, and the bound keeps every pattern quick on any text. */
const LINE_CHARS = 300;

/** Reads one line of a runner's output. A run's counts are the sum over all its lines, so several summaries add up. */
type Reader = (line: string) => Partial<TestCounts> | undefined;

/** The number in the pattern's first group that matched, or zero. */
function count(line: string, pattern: RegExp): number {
  return Number(pattern.exec(line)?.slice(1).find(Boolean) ?? 0);
}

/** For a summary that states how many passed. */
function stated(summary: RegExp): Reader {
  return (line) =>
    summary.test(line)
      ? { passed: count(line, /(\d+) passed/), failed: count(line, /(\d+) failed/) + count(line, /(\d+) errors?\b/) }
      : undefined;
}

/** For a summary that states a total, from which failures and skipped tests are taken away. */
function totalled(summary: RegExp, failures: readonly RegExp[], skips: RegExp): Reader {
  return (line) => {
    if (!summary.test(line)) return undefined;
    const failed = failures.reduce((sum, pattern) => sum + count(line, pattern), 0);
    return { passed: count(line, summary) - failed - count(line, skips), failed };
  };
}

/** For a runner that gives each number a line of its own. */
function separate(passed: RegExp, failed: RegExp): Reader {
  return (line) =>
    passed.test(line) || failed.test(line) ? { passed: count(line, passed), failed: count(line, failed) } : undefined;
}

const READERS = {
  "node:test, tape": separate(/^[#ℹ] pass +(\d+)$/, /^[#ℹ] (?:fail|cancelled) +(\d+)$/),
  tap: (line) =>
    /^# \{ total: \d+/.test(line)
      ? { passed: count(line, /pass: (\d+)/), failed: count(line, /fail: (\d+)/) }
      : undefined,
  mocha: separate(/^(\d+) passing(?: \(\w+\))?$/, /^(\d+) failing$/),
  ava: separate(/^(\d+) tests? passed$/, /^(\d+) tests? failed$/),
  "jest, vitest": stated(/^Tests:? +\d+ (passed|failed|skipped|todo|total)/),
  pytest: stated(
    /^(=+ )?(no tests ran|\d+ (passed|failed|skipped|deselected|xfailed|errors?)(, \d+ [a-z ]+)*) in [\d.]+ ?s/,
  ),
  cargo: stated(/^test result: \w+\. \d+ passed/),
  // `Ran 5 tests` comes first, and the next line says how many of those did not pass.
  unittest: (line) => {
    if (/^Ran \d+ tests? in [\d.]+s$/.test(line)) return { passed: count(line, /(\d+)/) };
    if (!/^(OK|FAILED) \([a-z ]+=\d/.test(line)) return undefined;
    const failed = count(line, /(?<!expected )failures=(\d+)/) + count(line, /errors=(\d+)/);
    return { passed: -failed - count(line, /skipped=(\d+)/) - count(line, /expected failures=(\d+)/), failed };
  },
  // Each class has such a line too, which goes on to give its time.
  maven: totalled(
    /^(?:\[\w+\] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/,
    [/Failures: (\d+)/, /Errors: (\d+)/],
    /Skipped: (\d+)/,
  ),
  gradle: totalled(/^(\d+) tests? completed\b/, [/(\d+) failed/], /(\d+) skipped/),
  rspec: totalled(/^(\d+) examples?, \d+ failures?/, [/(\d+) failures?/], /(\d+) pending/),
  minitest: totalled(/^(\d+) (?:runs|tests), \d+ assertions/, [/(\d+) failures/, /(\d+) errors/], /(\d+) skips/),
} satisfies Record<string, Reader>;

/** How many tests a check's output says passed and failed. Skipped tests are neither. Undefined if it does not say. */
export function testCountsIn(output: string): TestCounts | undefined {
  const lines = output
    .split(/\r\n?|\n/)
    .filter((line) => line.length <= 4 * LINE_CHARS)
    .map((line) => plain(line).trimEnd().slice(0, LINE_CHARS));
  const found = [...lines.flatMap((line) => readLine(withoutPrefix(line)) ?? []), ...goCounts(lines)];
  if (found.length === 0) return undefined;
  const sum = (key: keyof TestCounts): number => found.reduce((total, counts) => total + (counts[key] ?? 0), 0);
  const [passed, failed] = [Math.max(0, sum("passed")), sum("failed")];
  return Number.isSafeInteger(passed + failed) ? { passed, failed } : undefined;
}

function readLine(line: string): Partial<TestCounts> | undefined {
  for (const read of Object.values<Reader>(READERS)) {
    const counts = read(line);
    if (counts) return counts;
  }
  return undefined;
}

/** In a monorepo, pnpm and Turborepo put a package and its script before each line. */
function withoutPrefix(line: string): string {
  return line.replace(/^[\w@/.-]+[: ]test[\w:-]*: /, "").trimStart();
}

/** `go test` prints no totals, and names the tests that pass only with `-v`. Subtests are indented, and not counted. */
function goCounts(lines: readonly string[]): TestCounts[] {
  const starting = (prefix: string): number => lines.filter((line) => line.startsWith(prefix)).length;
  return starting("=== RUN ") > 0 ? [{ passed: starting("--- PASS: "), failed: starting("--- FAIL: ") }] : [];
}
