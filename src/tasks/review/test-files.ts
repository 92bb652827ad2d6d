const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testdata|fixtures?|snapshots?|__(tests?|mocks|snapshots|fixtures)__)\//i;
const TEST_NAME = /[._-](tests?|spec|cy)\.\w+$|^test[_-].*\.\w+$|^tests?\.\w+$|\.(snap|golden|ambr|feature)$/i;
const TEST_CLASS = /(Tests?|Spec|[a-z]IT)\.(java|kt|scala|groovy|cs|php|swift)$/;
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|sh|bats)$/i;

/** Lines that skip tests, run some alone, end the run, or replace the assertions. */
const SWITCHES = [
  // JavaScript
  /\b(it|test|describe|suite|context|specify|t|this|ctx)(\.\w+)?(\.|\[["'])(only|skip|skipIf|runIf|todo|fixme|failing|fails)\b/,
  /(?<![.\w])[fx](it|test|describe|context|specify)\s?[("']/,
  /\b(only|skip|todo): (true|["'])/,
  /\bprocess\.(exit|exitCode|reallyExit|abort)\b|^(assert|expect)(\.\w+)? = (?!require)/,
  // Python
  /\b(pytest|mark|unittest)\.(skip\w*|xfail|exit|importorskip|expectedFailure)\b|^@skip|\b(skipTest|SkipTest)\b/,
  /\b(sys\.exit|os\._exit|SystemExit|load_tests)\b|^__test__ = /,
  // Go
  /\b[tb]\.Skip(f|Now)?\(|\bos\.Exit\((?!m\.Run)|^\/\/ ?(go:build|\+build) .*ignore/,
  // Rust
  /#!?\[(ignore|should_panic|cfg\((any\(\)|false))|\bprocess::exit\b/,
  // Java
  /@(Disabled|Ignore)|\benabled ?= ?false\b|\bassume(True|False|That)\(|\bSystem\.exit\(/,
  // Ruby, and the shell
  /^(skip|pending|exit!?|abort)($|[( ](?!=))|\bfocus: true|, :(focus|skip)\b/,
];
/** In a file that had tests already, these put the lines after them out of reach. */
const CUT_OFFS = /^(return( nil| None)?;?|\/\*|=begin|__END__|if \(?(false|False|0)\)? ?[{:]?|\/\/ ?go:build .*)$/;
const LINE_CHARS = 1000;

/** Whether a file is a test, or a fixture or a snapshot that tests compare with. */
export function isTestFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return TEST_FOLDER.test(path) || TEST_NAME.test(name) || TEST_CLASS.test(name);
}

export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** Whether lines that were added to a file could keep tests from running, or from failing. */
export function switchesTestsOff(added: readonly string[], { isNew }: { isNew: boolean }): boolean {
  return added.some((whole) => {
    const line = whole.trim().slice(0, LINE_CHARS);
    return SWITCHES.some((pattern) => pattern.test(line)) || (!isNew && CUT_OFFS.test(line));
  });
}

/** The lines of `text` that `other` lacks, or has fewer of. */
export function linesNotIn(text: string, other: string): string[] {
  const left = new Map<string, number>();
  for (const line of other.split(/\r?\n/)) left.set(line, (left.get(line) ?? 0) + 1);
  return text.split(/\r?\n/).filter((line) => {
    const times = left.get(line) ?? 0;
    left.set(line, times - 1);
    return times <= 0 && line.trim() !== "";
  });
}
