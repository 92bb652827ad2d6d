import { inert } from "../../protocol/inert-text.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { hasSettled, type Task, type TaskStatus } from "../../protocol/tasks/task.ts";

// What Paddock says on GitHub. It holds no prompt and no output, since a repository may be public.

const ANSWER_CHARS = 10_000;
const REASON_CHARS = 500;

const STATUS: Record<TaskStatus, string> = {
  queued: "is queued",
  preparing: "is preparing a machine",
  working: "is working on this",
  checking: "is checking its work",
  delivering: "is delivering its work",
  waiting: "is waiting for a person",
  done: "is done",
  failed: "has failed",
  cancelled: "was cancelled",
};

/** Hidden in each comment, by which Paddock finds it again. */
export function markOf(key: string): string {
  return `<!-- paddock:${key} -->`;
}

/** With a plain token Paddock writes as a person, so only its marks, and a pull request's receipt, tell them apart. */
export function isPaddocks(text: string): boolean {
  return /^<!-- paddock:\S+ -->\s*$/m.test(text);
}

interface ThreadFacts {
  /** Where the console is. */
  readonly origin: string;
  readonly isFork?: boolean | undefined;
}

function report(task: Task, { origin }: ThreadFacts, outcome: string | undefined): string {
  const isAtRest = hasSettled(task) || task.status === "waiting";
  // Output follows a reason's first paragraph.
  const [reason] = task.reason?.split("\n", 1) ?? [];
  const answer = hasSettled(task) ? task.tries[task.best ?? 0]?.text : undefined;
  return [
    `**Paddock ${STATUS[task.status]}.** [View the task](${origin}/#/tasks/${task.id})`,
    isAtRest && reason && inert(shortened(reason, REASON_CHARS)),
    outcome,
    answer && inert(shortened(answer, ANSWER_CHARS)).replaceAll(/^/gm, "> "),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function undelivered(task: Task, { isFork }: ThreadFacts): string | undefined {
  if (task.status !== "done") return undefined;
  if (task.delivery || !task.tries[task.best ?? 0]?.changes?.files) return "No files were changed.";
  return `Nothing was pushed${isFork ? ", as this pull request is from a fork" : ""}. The task has the diff.`;
}

export function statusText(task: Task, thread: ThreadFacts): string {
  const { delivery } = task;
  const pull = delivery?.pullRequest;
  const delivered = pull ? `Pull request: ${pull.url}` : delivery && `Pushed ${delivery.commit}.`;
  return report(task, thread, delivered ?? undelivered(task, thread));
}

/** `before` is the commit that had been delivered when the follow-up was sent. */
export function replyText(task: Task, thread: ThreadFacts, to: readonly string[], before: string | undefined): string {
  const commit = task.delivery?.commit;
  const outcome = commit && commit !== before ? `Pushed ${commit}.` : undelivered(task, thread);
  return `In reply to ${to.join(", and ")}:\n\n${report(task, thread, outcome)}`;
}
