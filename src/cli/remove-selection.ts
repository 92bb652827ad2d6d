import { itemsOf, type PaddockClient, type SandboxSummary, type TaskSummary } from "../client/index.ts";
import { collect } from "./collect.ts";
import { relativeTime } from "./output/format.ts";
import { WHOSE } from "./output/list-columns.ts";
import type { Columns } from "./output/table.ts";
import { nameOf } from "./subject.ts";

export interface Selection {
  readonly label?: string[];
  readonly olderThan?: number;
  readonly mine?: boolean;
}

export interface Removal {
  readonly id: string;
  readonly name: string;
  readonly isTask: boolean;
}

type Selected = Removal & { readonly state: string; readonly summary: SandboxSummary | TaskSummary };

export const SELECTED_COLUMNS: Columns<Selected> = {
  NAME: ({ name }) => name,
  KIND: ({ isTask }) => (isTask ? "task" : "sandbox"),
  STATE: ({ state }) => state,
  CREATED: ({ summary }) => relativeTime(summary.createdAt),
  BY: ({ summary }) => WHOSE.BY(summary),
  REPOSITORY: ({ summary }) => WHOSE.REPOSITORY(summary),
};

/** All that meets every part of the selection. Tasks come first, so that none loses a sandbox while it still works. */
export async function select(paddock: PaddockClient, { olderThan, ...filter }: Selection): Promise<Selected[]> {
  const before = olderThan === undefined ? Infinity : Date.now() - olderThan;
  const [tasks, sandboxes] = await Promise.all([
    collect(itemsOf((page) => paddock.listTasks({ ...filter, ...page }))),
    collect(itemsOf((page) => paddock.listSandboxes({ ...filter, ...page }))),
  ]);
  return [
    ...tasks.map((summary) => ({
      id: summary.id,
      name: nameOf(summary),
      isTask: true,
      state: summary.status,
      summary,
    })),
    ...sandboxes.map((summary) => ({
      id: summary.id,
      name: summary.name,
      isTask: false,
      state: summary.state,
      summary,
    })),
  ].filter(({ summary }) => Date.parse(summary.createdAt) < before);
}
