import * as z from "zod";
import { checksOf, logOf } from "../../github/ci-checks.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { plural } from "../../protocol/quantities.ts";
import { type Action, ignore } from "./actions.ts";
import { ownFailures } from "./decisions.ts";
import type { CheckFailure } from "./events.ts";
import { automationOf, isFor, readPull, type Sources } from "./look-up.ts";
import { ciPrompt } from "./prompts.ts";

/** Whether a failed check goes back to the agent, and with which logs. */
export async function planFix(sources: Sources, { repo, commit, check }: CheckFailure): Promise<Action> {
  const github = await sources.github();
  const { items } = await sources.paddock().listTasks({ commit });
  const task = items.find((each) => isFor(each, github.urlOf(repo)));
  if (!task?.delivery) return ignore("The commit is not the latest of any task.");
  const { failedCommits = [] } = sources.threads.of(task.id) ?? {};
  if (failedCommits.includes(commit)) return ignore("This commit's failures have gone to its task already.");

  const query = new URLSearchParams({ head: `${repo.split("/")[0]}:${task.delivery.branch}` });
  const listed = z.array(z.object({ number: z.int() }));
  const { number } = task.delivery.pullRequest ?? (await github.ask(`/repos/${repo}/pulls?${query}`, listed))[0] ?? {};
  if (!number && task.status === "delivering")
    throw new PaddockError("unavailable", "Its pull request is not open yet.");
  const pull = number ? await readPull(github, { repo, number }) : undefined;
  if (!number || pull?.state !== "open") return ignore("The commit has no open pull request.");
  if (pull.head.sha !== commit) return ignore("A person has committed since.");
  const checksAt = (sha: string): ReturnType<typeof checksOf> => checksOf(github, repo, sha, check.kind);
  const failures = ownFailures(check, await checksAt(commit), await checksAt(pull.base.sha));
  if (typeof failures === "string") return ignore(failures);

  const place = { repo, number };
  const automation = automationOf(sources, repo, task);
  const { ciFixes = limits.defaultCiFixes } = sources.definitions.find(automation ?? "")?.caps ?? {};
  if (ciFixes === 0) return ignore("The automation's caps.ciFixes is 0.");
  if (failedCommits.length >= ciFixes) {
    const text = `CI has failed again after ${plural(ciFixes, "attempt")} to fix it, so Paddock leaves it to you.`;
    return { do: "say", place, task: task.id, key: `${task.id}-ci`, text };
  }
  const logs = failures
    .slice(0, limits.ciFailures)
    .map(async (each) => ({ ...each, log: await logOf(github, repo, each) }));
  return {
    ...{ do: "follow up", place, task: task.id, automation, replyTo: `the failed CI of ${commit}` },
    prompt: ciPrompt(commit, await Promise.all(logs)),
    thread: { failedCommits: [...failedCommits, commit] },
  };
}
