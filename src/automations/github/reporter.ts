import { unlessAbsent } from "../../github/ask.ts";
import type { GitHub } from "../../github/github.ts";
import type { Job } from "../../objects/jobs.ts";
import { logError } from "../../objects/log.ts";
import { hasSettled, type Task } from "../../protocol/tasks/task.ts";
import { retryTime, type Services } from "../services.ts";
import type { Spending } from "../spending.ts";
import type { Work } from "../work.ts";
import { replyText, statusText } from "./comment-texts.ts";
import { edit, postOnce } from "./comments.ts";
import type { Thread, Threads } from "./threads.ts";

type Needs = Services & { readonly threads: Threads; readonly spending: Spending; readonly work: Work };

/** Brings GitHub up to date with a task. It reads the task anew each time, so a burst of changes is one edit. */
export class Reporter {
  readonly #needs: Needs;
  readonly #job: Job;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#job = needs.jobs.define("report", (task) => this.#attempt(task));
  }

  /** A task calls this when its status changes. */
  async taskChanged(task: string): Promise<void> {
    const { threads, spending } = this.#needs;
    if (threads.of(task) || spending.statusOf(task)) await this.#job.schedule(Date.now(), task);
  }

  async #attempt(id: string): Promise<number | undefined> {
    const { threads, work, github } = this.#needs;
    const task = await work.read(id);
    const thread = threads.of(id);
    if (!task || !thread) return undefined;
    try {
      await this.#showStatus(await github(), task, thread);
      await this.#reply(await github(), task, thread);
      if (thread.failures) threads.change(id, { failures: undefined });
      return undefined;
    } catch (error) {
      logError("commenting on GitHub failed", error, { task: id });
      const failures = (thread.failures ?? 0) + 1;
      const again = retryTime(error, failures);
      // The task's next change begins afresh.
      threads.change(id, { failures: again && failures });
      return again;
    }
  }

  async #showStatus(github: GitHub, task: Task, thread: Thread): Promise<void> {
    const { repo, number, status } = thread;
    const text = statusText(task, thread);
    if (number === undefined || text === status?.text) return;
    // A comment that someone has deleted is posted again.
    const isEdited = status && (await unlessAbsent(edit(github, repo, status.comment, task.id, text)));
    const comment = isEdited ? status.comment : await postOnce(github, { repo, number }, task.id, text);
    this.#needs.threads.change(task.id, { status: { comment, text } });
  }

  /** Follow-ups that were worked on in one go get one reply. A task that waits says so, and replies again at its end. */
  async #reply(github: GitHub, task: Task, thread: Thread): Promise<void> {
    const { repo, replies } = thread;
    const [first] = replies;
    if (!first || !(hasSettled(task) || task.status === "waiting")) return;
    const to = [...new Set(replies.map((reply) => reply.to))];
    const key = hasSettled(task) ? first.key : `${first.key}-${task.code}`;
    await postOnce(github, { repo, number: first.number }, key, replyText(task, thread, to, first.before));
    if (hasSettled(task)) this.#needs.threads.change(task.id, { replies: [] });
  }
}
