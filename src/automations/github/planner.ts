import { mayWrite } from "../../github/repositories.ts";
import { AUTOMATION_LABEL } from "../../protocol/api/automations.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { type Action, ignore } from "./actions.ts";
import { lineCommentsOf, trustedComments } from "./comments.ts";
import { automationAskedFor, creationFor, objectionToAsk, objectionToWork } from "./decisions.ts";
import { type Ask, type ClosingEvent, type Event, headOf } from "./events.ts";
import { automationOf, readPull, type Sources, tasksAt } from "./look-up.ts";
import { planFix } from "./plan-fix.ts";
import { firstPrompt, followUpPrompt } from "./prompts.ts";

/** Gathers the facts that `decisions.ts` needs, and says what an event calls for. It only reads from GitHub and tasks. */
export function plan(sources: Sources, event: Event): Promise<Action> {
  if (event.kind === "failure") return planFix(sources, event);
  return "text" in event ? planWork(sources, event) : planClosing(sources, event);
}

async function planWork(sources: Sources, ask: Ask): Promise<Action> {
  const { repo, subject, sender } = ask;
  const place = { repo, number: subject.number };
  const automations = sources.definitions.forRepo(repo);
  const early = objectionToAsk(ask, automations, sources.threads.closing(place));
  if (early) return ignore(early);
  const github = await sources.github();
  const writes = await mayWrite(github, repo, sender.login).catch((error: unknown) => {
    throw new PaddockError("forbidden", `GitHub did not say whether ${sender.login} may write. ${messageOf(error)}`);
  });
  const actor = { person: `github:${sender.login}` };
  if (!writes) {
    const reason = `${sender.login} has no write access to ${repo}.`;
    // Most reviews are not meant for Paddock.
    return ask.kind === "review" ? ignore(reason) : { do: "refuse", place, actor, reason };
  }

  const lineComments = ask.kind === "review" ? await lineCommentsOf(github, ask) : [];
  const texts = [ask.text, ...lineComments.map(({ body }) => body)];
  const called = automationAskedFor(ask, texts, automations);
  const head = subject.isPull ? (subject.head ?? headOf(repo, await readPull(github, place))) : undefined;
  const tasks = await tasksAt(sources, place, head);
  const task = tasks.find((each) => head || each.labels[AUTOMATION_LABEL] === called?.name);
  const objection = objectionToWork(ask, { automations, called, texts, task });
  if (objection) return ignore(objection);

  if (task) {
    const thread = sources.threads.of(task.id);
    const isOnOwnIssue = thread?.number === subject.number && ask.kind !== "review";
    const comments = isOnOwnIssue ? await trustedComments(github, ask, thread.commentsSentUntil) : [];
    return {
      ...{ do: "follow up", place, actor, task: task.id, automation: automationOf(sources, repo, task) },
      prompt: followUpPrompt(ask, comments, lineComments),
      replyTo: isOnOwnIssue ? undefined : `${sender.login}'s ${ask.kind === "review" ? "review" : "comment"}`,
      thread: isOnOwnIssue ? { commentsSentUntil: Math.max(ask.at ?? 0, thread.commentsSentUntil ?? 0) } : {},
    };
  }
  if (!called) throw new Error("Work with no task and no automation met no objection.");
  const comments = ask.kind === "opened" ? [] : await trustedComments(github, ask);
  const prompt = firstPrompt(ask, { instructions: called.task.prompt, comments, lineComments });
  const creation = creationFor(called, { url: github.urlOf(repo), number: subject.number, head, prompt });
  const thread = { isFork: head?.isFork, commentsSentUntil: ask.at };
  return { do: "start", place, actor, automation: called.name, creation, thread };
}

async function planClosing(sources: Sources, { kind, repo, subject, at = 0 }: ClosingEvent): Promise<Action> {
  const place = { repo, number: subject.number };
  if (at < (sources.threads.closing(place)?.at ?? 0)) return ignore("A later event has overtaken it.");
  sources.threads.noteClosing(place, { isClosed: kind === "closed", at });
  if (kind === "reopened") return ignore("A mention or a review takes it up again.");
  const all = await tasksAt(sources, place, subject.head);
  // An issue's task that has a pull request ends with that.
  const tasks = all.filter(({ delivery }) => subject.isPull || !delivery?.pullRequest).map(({ id }) => id);
  if (tasks.length > 0) return { do: "close", tasks };
  return ignore(all.length > 0 ? "Its task ends with its pull request." : "No task is on it.");
}
