import { unlessMissing } from "../../objects/calls.ts";
import type { GitHubDelivery } from "../../protocol/api/github.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import type { Definitions } from "../definitions.ts";
import { isTemporary, type Services } from "../services.ts";
import { Skip, type Work } from "../work.ts";
import type { Action } from "./actions.ts";
import { nameOf, postOnce } from "./comments.ts";
import { isClosedSince } from "./decisions.ts";
import type { Reporter } from "./reporter.ts";
import type { Threads } from "./threads.ts";

type Needs = Pick<Services, "paddock" | "github" | "refused"> & {
  readonly definitions: Definitions;
  readonly threads: Threads;
  readonly work: Work;
  readonly reporter: Reporter;
};

export type Outcome = Pick<GitHubDelivery, "status" | "reason" | "task">;

export interface DeliveryContext {
  /** The same in every attempt. */
  readonly key: string;
  /** Where GitHub reached Paddock, and so where people reach the console. */
  readonly origin: string;
}

/** Safe to repeat from its start at any point. */
export async function carryOut(needs: Needs, action: Action, context: DeliveryContext): Promise<Outcome> {
  const { threads, paddock, github, refused } = needs;
  if (action.do === "ignore") return { status: "ignored", reason: action.reason };
  if (action.do === "refuse") {
    refused(action.actor, `Take up ${nameOf(action.place)}`, new PaddockError("forbidden", action.reason));
    return { status: "ignored", reason: action.reason };
  }
  if (action.do === "close") {
    for (const id of action.tasks) {
      threads.change(id, { isEnded: true, replies: [] });
      await unlessMissing(paddock({ automation: threads.of(id)?.automation }).closeTask({ id }));
    }
    return { status: "handled", reason: "Ended the task, and freed its machines.", task: action.tasks[0] };
  }
  if (action.do === "say") {
    await postOnce(await github(), action.place, action.key, action.text);
    return { status: "ignored", reason: action.text, task: action.task };
  }
  try {
    return await (action.do === "start" ? start(needs, action, context) : followUp(needs, action, context));
  } catch (error) {
    if (isTemporary(error)) throw error;
    // Any other refusal may name what is not for the repository's readers.
    const why = error instanceof Skip ? error.message : `[The console](${context.origin}/#/github) says why.`;
    await postOnce(await github(), action.place, await sha256Hex(context.key), `Paddock did not take this up. ${why}`);
    if (!(error instanceof Skip)) throw error;
    refused({ ...action.actor, automation: action.automation }, `Take up ${nameOf(action.place)}`, error);
    return { status: "ignored", reason: error.message };
  }
}

async function start(
  needs: Needs,
  action: Action & { do: "start" },
  { key, origin }: DeliveryContext,
): Promise<Outcome> {
  const { definitions, threads, work, reporter } = needs;
  const { place, automation, actor, creation } = action;
  const cause = nameOf(place);
  const { id: task } = await work.start(definitions.get(automation), { id: key, cause, actor, creation });
  if (!threads.of(task))
    threads.put({ ...action.thread, ...place, task, automation, origin, replies: [], failedCommits: [] });
  await reporter.taskChanged(task);
  // While this delivery waited for another attempt, the closing may have come, and found no task to end.
  if (isClosedSince(threads.closing(place), action.thread.commentsSentUntil))
    return carryOut(needs, { do: "close", tasks: [task] }, { key, origin });
  return { status: "handled", reason: "Started a task.", task };
}

async function followUp(
  needs: Needs,
  action: Action & { do: "follow up" },
  { key, origin }: DeliveryContext,
): Promise<Outcome> {
  const { definitions, threads, work, reporter } = needs;
  const { place, automation, actor, prompt, replyTo: to } = action;
  const task = await work.read(action.task);
  if (!task) return { status: "ignored", reason: "Its task has been deleted." };
  await work.followUp(definitions.find(automation ?? ""), task, { id: key, actor }, prompt);

  const thread = threads.of(task.id) ?? {
    task: task.id,
    repo: place.repo,
    automation,
    origin,
    replies: [],
    failedCommits: [],
  };
  const owed = to ? [{ key, number: place.number, to, before: task.delivery?.commit }] : [];
  const replies = [...thread.replies.filter((reply) => reply.key !== key), ...owed];
  threads.put({ ...thread, ...action.thread, replies, isEnded: false });
  await reporter.taskChanged(task.id);
  return { status: "handled", reason: "Sent the task a follow-up.", task: task.id };
}
