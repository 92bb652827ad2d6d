import type { Flag } from "../../protocol/tasks/task.ts";
import type { Revision, TaskState, Try } from "./state.ts";

/** The revision that stands for a try: its best complete one, or else whatever it had got to. */
export function revisionOf({ result, latest }: Try): Revision | undefined {
  return result ?? latest;
}

export function isAcceptable({ problem, check }: Revision): boolean {
  return problem === undefined && check?.passed !== false;
}

/** The flags of its diff, and one more if its check ran fewer tests than the baseline did. */
export function flagsOf({ flags, check }: Revision, { baseline }: Pick<TaskState, "baseline">): readonly Flag[] {
  if (!check?.passed || !baseline?.tests) return flags;
  const before = baseline.tests.passed + baseline.tests.failed;
  const after = check.tests ? check.tests.passed + check.tests.failed : 0;
  if (after >= before) return flags;
  const message = check.tests
    ? `The check ran ${after} tests, and ${before} before the change.`
    : `The check reported no tests, and ${before} before the change.`;
  return [...flags, { kind: "fewer_tests", message }];
}

/** Compared field by field, and lower is better. */
function rankOf(revision: Revision, state: TaskState): number[] {
  const { changes, check, problem, weight } = revision;
  const failing = check?.passed === false ? check.tests : undefined;
  return [
    Number(changes.files === 0),
    Number(problem !== undefined),
    Number(!isAcceptable(revision)),
    Number(flagsOf(revision, state).length > 0),
    // A failure that states no counts is usually one that did not get as far as the tests.
    Number(check?.passed === false && !failing),
    failing?.failed ?? 0,
    -(failing?.passed ?? 0),
    weight.binaryFiles,
    weight.lines,
  ];
}

function compareRanks(a: number[], b: number[]): number {
  return a.map((value, index) => value - Number(b[index])).find((difference) => difference !== 0) ?? 0;
}

/** The later one, unless it is worse. */
export function betterOf(earlier: Revision | undefined, later: Revision, state: TaskState): Revision {
  return earlier && compareRanks(rankOf(earlier, state), rankOf(later, state)) < 0 ? earlier : later;
}

/** The index of the best try that has got as far as a revision. The first wins a tie. */
export function bestTry(state: TaskState): number | undefined {
  const ranked = state.tries.flatMap((each, index) => {
    const revision = revisionOf(each);
    return revision ? [{ index, rank: [Number(!each.result), ...rankOf(revision, state)] }] : [];
  });
  return ranked.sort((a, b) => compareRanks(a.rank, b.rank))[0]?.index;
}
