import { hasSettled, type PaddockClient, PaddockError, type Task } from "../../client/index.ts";
import { exitCodeOfSignal } from "../../protocol/exit-code.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { showRequest } from "../run/approvals.ts";
import { askAndAnswer } from "../run/requests.ts";
import { nameOf } from "../subject.ts";
import { type Follower, hasStopped, TaskFeed } from "./follow.ts";
import { type Progress, titleOf } from "./progress.ts";

export interface Watch {
  readonly progress: Progress;
  /** The cursor of the last event that is not shown. With none, all are. */
  readonly after: number | undefined;
  /** Cancels the task. */
  readonly signal?: AbortSignal | undefined;
  /** Whether the agents' requests are answered from stdin, or only shown. */
  readonly answers: boolean;
}

/** Shows a task at work until it has stopped, and returns its record then. */
export async function watch(paddock: PaddockClient, task: Task, options: Watch): Promise<Task> {
  const { progress, after, signal } = options;
  const feed = new TaskFeed(paddock, task.id, after);
  const handleRequests = requestHandler(paddock, options);
  // A terminal that closes is no reason to stop the work.
  const leave = (): never => process.exit(exitCodeOfSignal("SIGHUP"));
  process.prependListener("SIGHUP", leave);

  const work = async (retitle: (title: string) => void): Promise<Task> => {
    const until = (isOver: (now: Task) => boolean): Follower => ({
      onEvent: (event) => progress.take(event),
      async onRecord(now, stop) {
        if (isOver(now)) return true;
        const title = titleOf(now);
        if (title) retitle(title);
        if (!signal?.aborted) await handleRequests(now, stop);
        return false;
      },
    });
    try {
      return await feed.follow(until(hasStopped), signal);
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
    await paddock.cancelTask({ id: task.id });
    return feed.follow(until(hasSettled));
  };
  const title = titleOf(task) ?? "Reading the task";
  return screen
    .during(title, (_, retitle) => work(retitle))
    .catch(withHowToAttach(task))
    .finally(() => process.off("SIGHUP", leave));
}

function requestHandler(
  paddock: PaddockClient,
  { progress, answers }: Watch,
): (task: Task, signal: AbortSignal) => Promise<void> {
  const shown = new Set<string>();
  return async (task, signal) => {
    for (const [index, { sandbox, session, requests }] of task.tries.entries()) {
      const who = `${progress.tag(index)}The agent`;
      for (const request of requests) {
        if (answers && sandbox && session)
          await askAndAnswer({ sandbox: paddock.sandbox(sandbox), session, who, signal }, request);
        else if (!shown.has(request.id)) {
          shown.add(request.id);
          showRequest(request, who);
          screen.warn(`Answer with: paddock answer ${quoted(nameOf(task))}`);
        }
      }
    }
  };
}

/** Adds to an error that the task is not lost with this command. */
export function withHowToAttach(task: Task): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PaddockError) || error.code === "not_found") throw error;
    const way = `The task is still on the server: paddock tasks attach|cancel ${quoted(nameOf(task))}`;
    throw new PaddockError(error.code, `${error.message}\n${way}`, { cause: error });
  };
}
