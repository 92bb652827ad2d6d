import type * as z from "zod";
import type { GitHub } from "../../github/github.ts";
import { AUTOMATION_LABEL } from "../../protocol/api/automations.ts";
import type { Task, TaskSummary } from "../../protocol/tasks/task.ts";
import type { Definitions } from "../definitions.ts";
import type { Services } from "../services.ts";
import type { Work } from "../work.ts";
import type { Place } from "./comments.ts";
import { type Head, pullRequest } from "./events.ts";
import type { Threads } from "./threads.ts";

/** Where the facts about an event come from. */
export type Sources = Pick<Services, "paddock" | "github"> & {
  readonly definitions: Definitions;
  readonly threads: Threads;
  readonly work: Pick<Work, "read">;
};

export function readPull(github: GitHub, { repo, number }: Place): Promise<z.output<typeof pullRequest>> {
  return github.ask(`/repos/${repo}/pulls/${number}`, pullRequest);
}

/** The tasks that were started from an issue or a pull request, and then those that delivered to its branch. */
export async function tasksAt(
  { threads, paddock, github, work }: Sources,
  place: Place,
  head: Head | undefined,
): Promise<Task[]> {
  const url = (await github()).urlOf(place.repo);
  // A fork can call its branch anything.
  const { items = [] } = head && !head.isFork ? await paddock().listTasks({ branch: head.branch }) : {};
  const delivered = items.filter((each) => isFor(each, url, place.number));
  const ids = new Set([...threads.at(place).map(({ task }) => task), ...delivered.map(({ id }) => id)]);
  return (await Promise.all([...ids].map((id) => work.read(id)))).filter((task) => task !== undefined);
}

export function isFor({ repo, delivery }: TaskSummary, url: string, number?: number): boolean {
  const pull = delivery?.pullRequest;
  // A task that began with a sandbox names no repository.
  const own = repo?.url ?? pull?.url.replace(/\/pull\/\d+$/, "");
  return own?.toLowerCase() === url.toLowerCase() && (!pull || !number || pull.number === number);
}

/** Whose caps hold: those of the automation that started the task, or else of the repository's first. */
export function automationOf({ definitions }: Sources, repo: string, { labels }: TaskSummary): string | undefined {
  return (definitions.find(labels[AUTOMATION_LABEL] ?? "") ?? definitions.forRepo(repo)[0])?.name;
}
