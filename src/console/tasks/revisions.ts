import { signal } from "@preact/signals";
import type { Task } from "../../protocol/tasks/task.ts";

/** The revision of each try's diff when this page last showed it. The record's own moves on with every follow-up. */
const shown = signal<Record<string, string>>({});

export function noteShown({ id }: Task, index: number, revision: string): void {
  shown.value = { ...shown.value, [`${id}.${index}`]: revision };
}

/** What a delivery gives, so that it is refused if the diff has changed since the user read it. */
export function revisionRead({ id, tries, best = 0 }: Task, index = best): string | undefined {
  return shown.value[`${id}.${index}`] ?? tries[index]?.revision;
}
