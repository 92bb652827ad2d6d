import type { Flag } from "../../protocol/tasks/task.ts";
import { linesNotIn } from "./test-files.ts";

/** One file: before someone's push, after it, and in the task's work. One that does not exist is empty. */
interface Versions {
  readonly before: string;
  readonly pushed: string;
  readonly work: string;
}

/** A flag if the work lacks a line that the push added, or has one back that it removed. */
export function revertFlag(path: string, { before, pushed, work }: Versions): Flag | undefined {
  const overlap = (some: string[], others: string[]): boolean => !new Set(some).isDisjointFrom(new Set(others));
  const isUndone =
    overlap(linesNotIn(pushed, before), linesNotIn(pushed, work)) ||
    overlap(linesNotIn(before, pushed), linesNotIn(work, pushed));
  const message = `${path} no longer has all of the changes that someone pushed to this task's branch.`;
  return isUndone ? { kind: "push_undone", path, message } : undefined;
}
