import { namesOf } from "../../protocol/environment/additions.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { DeliverySettings } from "../../protocol/tasks/creation.ts";
import type { Delivery } from "../../protocol/tasks/task.ts";
import type { StepResults } from "../machine/facts.ts";
import { flagsOf, revisionOf } from "../machine/ranking.ts";
import { lineageOf, tryAt } from "../machine/rounds.ts";
import type { Revision } from "../machine/state.ts";
import { describeWork } from "../review/description.ts";
import { receiptFor } from "../review/receipt.ts";
import type { AwakeSandbox, StepServices } from "../sandboxes.ts";
import { baseOf, branchOf, StepFailure, type StepRun } from "../services.ts";
import { choiceOf } from "../spec.ts";
import { usageOf } from "../view.ts";
import { inCleanFork, requireNoCrash } from "./clean-fork.ts";
import { RemoteBranches } from "./remote-branches.ts";
import { reviewChanges } from "./review.ts";
import { applyRevision } from "./workspace.ts";

// None of the agent's code ever runs in the fork that a delivery is made from.

/** What a person gave with a delivery by hand wins over the task's settings. */
function deliveryChoices({ state }: StepServices): Pick<DeliverySettings, "message" | "allowCiChanges"> {
  const { round, settings } = state();
  const { message = settings.delivery.message, allowCiChanges = settings.delivery.allowCiChanges } =
    round?.byHand ?? {};
  return { message, allowCiChanges };
}

/** Before a follow-up, finds what people have pushed to the branch, so that the agent sees it. */
export function compare(services: StepServices, run: StepRun<"compare">): Promise<StepResults["compare"]> {
  const state = services.state();
  return inCleanFork(services, run, async (fork) => {
    const remote = new RemoteBranches(fork, baseOf(state), branchOf(services));
    const { latest } = tryAt(state, run.step.try);
    const lineage = latest?.lineage ?? lineageOf(state, tryAt(state, run.step.try));
    return { catchUp: await remote.branchCatchUp(lineage, await remote.tip(), true) };
  });
}

export async function deliver(services: StepServices, run: StepRun<"deliver">): Promise<StepResults["deliver"]> {
  const revision = revisionOf(tryAt(services.state(), run.step.try));
  if (!revision) throw new Error("A delivery was started with no revision.");
  try {
    return await inCleanFork(services, run, (fork) => deliverFrom(services, fork, revision, run));
  } catch (error) {
    const refusal = PaddockError.from(error);
    if (refusal?.code !== "ci_change_refused") throw error;
    return { blocked: { code: "ci_changes", reason: refusal.message } };
  }
}

async function deliverFrom(
  services: StepServices,
  fork: AwakeSandbox,
  revision: Revision,
  { step: { id: step, try: index } }: StepRun<"deliver">,
): Promise<StepResults["deliver"]> {
  const { records, state } = services;
  const base = baseOf(state());
  const branch = branchOf(services);
  const remote = new RemoteBranches(fork, base, branch);
  const tip = await remote.tip();
  const commitsKey = [revision.id, ...revision.lineage.parents].join(" ");
  const earlierCommits = records.note("commits", commitsKey) ?? [];
  // An earlier attempt may have pushed, and been cut off before it could say so.
  let commit = tip ? await remote.landed(earlierCommits, tip) : undefined;
  const behind = !commit && (await remote.branchCatchUp(revision.lineage, tip, state().delivery !== undefined));
  if (behind) return { catchUp: behind };
  await applyRevision(services, fork, revision);
  if (!commit) {
    commit = await commitOf(services, fork, revision);
    const conflicting = await remote.baseCatchUp(revision.lineage, commit, tip !== null);
    if (conflicting) return { catchUp: conflicting };

    records.setNote("commits", commitsKey, [...earlierCommits, commit]);
    const { allowCiChanges } = deliveryChoices(services);
    await fork
      .gitPush({ path: base.path, branch, commit, allowCiChanges, skipHooks: true })
      .catch(async (error: unknown) => {
        throw (await remote.tip()) === tip
          ? error
          : new PaddockError("interrupted", "The branch moved during the push.");
      });
  }
  // Recorded at once, so that the commit is known as the task's own even if the pull request fails.
  const delivery = { branch, commit, pullRequest: state().delivery?.pullRequest };
  services.tell({ type: "pushed", step, delivery });
  if (state().settings.delivery.deliver !== "pull_request") return { delivery };
  return {
    delivery: { ...delivery, pullRequest: await openPullRequest(services, fork, { revision, index, branch, commit }) },
  };
}

async function commitOf(services: StepServices, fork: AwakeSandbox, revision: Revision): Promise<string> {
  const { state, records } = services;
  const { path } = baseOf(state());
  const { delivery } = state();
  const parents = [...revision.lineage.parents];
  // A follow-up's commit speaks of what is new since the last one.
  const { files } = await fork.gitStatus({
    path,
    base: delivery && parents.length === 1 ? parents[0] : revision.lineage.base,
  });
  const { title, body } = describeWork(records.note("answer", revision.answer), files);
  const message = deliveryChoices(services).message ?? `${title}\n\n${body}`;
  const { commit, tree } = await fork.gitCommit({ path, message, parents, skipHooks: true });
  await requireNoCrash(fork);
  if (commit && tree === (revision.tree ?? tree)) return commit;
  throw new StepFailure(
    "delivery_failed",
    "The commit would not have been the tree that was checked, so it was not pushed.",
  );
}

async function openPullRequest(
  services: StepServices,
  fork: AwakeSandbox,
  { revision, index, branch, commit }: { revision: Revision; index: number; branch: string; commit: string },
): Promise<Delivery["pullRequest"]> {
  const { state, spec, records } = services;
  const { check, tries } = spec();
  const { path } = baseOf(state());
  const { baseline, settings } = state();
  // Without a check, the flags so far rest on the word of the agent's own sandbox.
  const { review, status } = await reviewChanges(services, fork, {
    revision: revision.id,
    path,
    base: revision.lineage.base,
  });
  const receipt = receiptFor({
    commit,
    check: check && { command: check.command, before: baseline, after: revision.check },
    ...choiceOf(spec(), index),
    tries: tries.length,
    usage: usageOf(state()),
    flags: flagsOf({ ...revision, ...review }, state()),
    added: revision.added && namesOf(revision.added),
    reachedHosts: records.hosts("allowed"),
    blockedHosts: records.hosts("denied"),
  });
  const { draft, closes, reviewers, pullRequestLabels: labels } = settings.delivery;
  // A follow-up must not bring back a label or a reviewer that a person has taken off.
  const additions = (!state().delivery?.pullRequest || state().round?.byHand) && { reviewers, labels };
  // It pushes first, and a person may have added a commit already, so it is given the tip as it is now.
  const { commit: tip } = await fork.gitFetch({ path, branch });
  const request = { path, branch, commit: tip ?? commit, draft, skipHooks: true };
  const { number, url, warnings } = await fork.openPullRequest({
    ...request,
    ...additions,
    ...describeWork(records.note("answer", revision.answer), status.files),
    receipt: closes ? `Closes #${closes}\n\n${receipt}` : receipt,
  });
  return { number, url, warnings };
}
