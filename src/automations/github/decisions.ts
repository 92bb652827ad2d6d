import type { Check } from "../../github/ci-checks.ts";
import { hasSettled, type Task } from "../../protocol/tasks/task.ts";
import type { GitHubAutomation } from "../definitions.ts";
import type { Creation } from "../work.ts";
import { isPaddocks } from "./comment-texts.ts";
import type { Ask, Head } from "./events.ts";
import type { Closing } from "./threads.ts";
import { mentions } from "./visible-text.ts";

// The rules, as pure functions. Each objection is the reason that the list of deliveries shows.

const DEFAULT_MENTION = "@paddock";

/** What can be told without asking GitHub, so that most events cost no call. */
export function objectionToAsk(
  { kind, sender, text, subject, at }: Ask,
  automations: readonly GitHubAutomation[],
  closing: Closing | undefined,
): string | undefined {
  if (sender.isBot) return `${sender.login} is a bot.`;
  if (kind !== "label" && isPaddocks(text)) return "Paddock wrote this itself.";
  if (!subject.isOpen || isClosedSince(closing, at)) return `#${subject.number} is closed.`;
  if (!subject.isPull && automations.length === 0) return "No automation is for this repository.";
  if (kind === "review") return undefined;
  if (kind === "label") return withLabel(automations, text) ? undefined : "No automation has this label.";
  const names = mentionsOf(automations);
  return names.some((name) => text.toLowerCase().includes(name.toLowerCase())) ? undefined : noMention(automations);
}

export function isClosedSince(closing: Closing | undefined, at = 0): boolean {
  return closing?.isClosed === true && closing.at >= at;
}

/** A task's pull request answers to the usual name even where no automation is for its repository. */
function mentionsOf(automations: readonly GitHubAutomation[]): string[] {
  return automations.length > 0 ? [...new Set(automations.map(({ on }) => on.github.mention))] : [DEFAULT_MENTION];
}

function noMention(automations: readonly GitHubAutomation[]): string {
  return `It does not mention ${mentionsOf(automations).join(" or ")}.`;
}

function withLabel(automations: readonly GitHubAutomation[], label: string): GitHubAutomation | undefined {
  return automations.find(({ on }) => on.github.label?.toLowerCase() === label.toLowerCase());
}

/** The automation that a person has mentioned, or whose label they added. `texts` is all that they wrote. */
export function automationAskedFor(
  ask: Ask,
  texts: readonly string[],
  automations: readonly GitHubAutomation[],
): GitHubAutomation | undefined {
  if (ask.kind === "label") return withLabel(automations, ask.text);
  return automations.find(({ on }) => texts.some((text) => mentions(text, on.github.mention)));
}

interface AskFacts {
  readonly automations: readonly GitHubAutomation[];
  readonly called: GitHubAutomation | undefined;
  /** What they wrote, and then each line comment. */
  readonly texts: readonly string[];
  /** The one that is at work on the issue or the pull request already. */
  readonly task: Task | undefined;
}

/** Why a trusted person's act neither starts a task nor steers one. */
export function objectionToWork(ask: Ask, { automations, called, texts, task }: AskFacts): string | undefined {
  if (!task) {
    if (automations.length === 0) return "No automation is for this repository.";
    return called ? undefined : noMention(automations);
  }
  // A new issue with both a label and a mention is two events.
  if (ask.kind === "opened" || (ask.kind === "label" && !hasSettled(task))) return "A task is on it already.";
  if (called || mentionsOf(automations).some((name) => texts.some((text) => mentions(text, name)))) return undefined;
  // On a person's own pull request, a review is meant for that person.
  const isTasksOwn = task.delivery !== undefined && task.delivery.branch !== task.repo?.ref;
  if (ask.kind !== "review" || !isTasksOwn) return noMention(automations);
  const asksNothing = texts.length === 1 && (ask.isApproval || !ask.text.trim());
  return asksNothing ? "The review asks for nothing." : undefined;
}

/** The automation's task, aimed at an issue or at a pull request's head. */
export function creationFor(
  { task }: GitHubAutomation,
  { url, number, head, prompt }: { url: string; number: number; head: Head | undefined; prompt: string },
): Creation {
  const { deliver = "pull_request" } = task;
  if (!head) return { ...task, prompt, deliver, closes: number, repo: { ...task.repo, url } };
  if (head.isFork) {
    // Its code is a stranger's, and is checked out from this repository by its commit.
    const repo = { ...task.repo, url, ref: head.commit, trusted: false, warmStart: false, alsoRead: [] };
    return { ...task, prompt, repo, deliver: "diff", branch: undefined, agentPush: false };
  }
  const repo = { ...task.repo, url, ref: head.branch };
  return { ...task, prompt, repo, deliver: deliver === "diff" ? "diff" : "branch", branch: head.branch };
}

/** The checks that fail on a commit and not on its base. `latest` has the last word, as a check may have been run again. */
export function ownFailures(reported: Check, latest: readonly Check[], onBase: readonly Check[]): Check[] | string {
  const sameName = latest.filter(({ name }) => name === reported.name);
  if (sameName.length > 0 && !sameName.some(({ failed }) => failed)) return "The check has been run again since.";
  const others = latest.filter(({ name, failed }) => failed && name !== reported.name);
  const own = [reported, ...others].filter(({ name }) => !onBase.some((each) => each.failed && each.name === name));
  return own.length > 0 ? own : "The check fails on the base too.";
}
