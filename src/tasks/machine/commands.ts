import { PaddockError } from "../../protocol/errors.ts";
import type { DeliverySettings } from "../../protocol/tasks/creation.ts";
import { changeBudget } from "./budget.ts";
import type { Command } from "./facts.ts";
import { revisionOf } from "./ranking.ts";
import { isOutOfTime, newRound, resumeFromBest, stopRound, tryAt } from "./rounds.ts";
import type { TaskState } from "./state.ts";

/** Takes a caller's command into the state, or throws why it cannot be followed now. */
export function obey(state: TaskState, command: Command): void {
  const { round, settings } = state;
  switch (command.type) {
    case "message":
      if (isOutOfTime(state)) {
        throw new PaddockError("conflict", "This task has used up its time. Raise its timeoutMs first.");
      }
      state.messages.push(command.message);
      delete state.isClosed;
      // The follow-up may be the answer, as in "leave the workflow alone".
      if (round?.blocked?.code === "ci_changes") round.outcome = { status: "failed", ...round.blocked };
      return;
    case "withdraw":
      if (!state.messages.some(({ id }) => id === command.message)) {
        throw new PaddockError("not_found", "No such follow-up is queued. It may have been taken up already.");
      }
      state.messages = state.messages.filter(({ id }) => id !== command.message);
      return;
    case "cancel":
    case "close":
      if (command.type === "close") state.isClosed = true;
      state.messages = [];
      if (round && !round.outcome) stopRound(state, round, { status: "cancelled" });
      return;
    case "update":
      if (command.budget !== undefined) changeBudget(state, command.budget);
      if (command.timeoutMs !== undefined) settings.timeoutMs = command.timeoutMs;
      if (command.egress && round?.blocked?.code === "egress_denied") round.blocked = undefined;
      return;
    case "check":
      if (round && command.isNewCommand) throw stillAtWork();
      if (command.isNewCommand) forgetChecks(state);
      Object.assign(settings, { hasCheck: true, fixes: command.fixes });
      return;
    case "delivery":
      changeDelivery(state, command.settings);
      return;
    case "deliver":
      deliverByHand(state, command);
      return;
    case "metered":
      tryAt(state, command.try).cost = command.cost;
      return;
    case "quotaChanged":
      if (round) round.monthSpentUntil = undefined;
      for (const step of state.steps) if (step.do === "turn") step.quotaChanged = true;
      return;
    case "tick":
  }
}

function deliverByHand(state: TaskState, command: Extract<Command, { type: "deliver" }>): void {
  const { round, settings, delivery } = state;
  if (round && (round.outcome || round.blocked?.code !== "ci_changes")) throw stillAtWork();
  const index = command.try ?? state.best ?? 0;
  const each = tryAt(state, index);
  const revision = revisionOf(each);
  if (!revision || (revision.changes.files === 0 && !delivery)) {
    throw new PaddockError("conflict", `Try ${index} changed nothing, so there is nothing to deliver.`);
  }
  if ((command.revision ?? revision.id) !== revision.id) {
    throw new PaddockError("conflict", "The diff has changed since you read it. Read it again, and deliver then.");
  }
  if (revision.problem !== undefined) throw new PaddockError("conflict", `${revision.problem} Send a follow-up first.`);
  if (delivery && index !== state.best) {
    if (state.branchIsShared) {
      const message = `${delivery.branch} has other people's commits, which another try's diff would undo. Read its diff instead.`;
      throw new PaddockError("conflict", message);
    }
    revision.lineage = { base: revision.lineage.base, parents: [delivery.commit] };
  }

  const { deliver = settings.delivery.deliver === "diff" ? "branch" : settings.delivery.deliver } = command.settings;
  const { message, allowCiChanges, ...lasting } = command.settings;
  changeDelivery(state, { ...lasting, deliver });
  revision.message = message ?? revision.message;
  resumeFromBest(each);
  Object.assign(each, { result: revision, prompt: undefined, catchUp: undefined });
  state.best = index;
  state.round = newRound({
    mode: "build",
    byHand: { message: revision.message, allowCiChanges, waivesCheck: !revision.check?.passed },
  });
}

function changeDelivery({ settings, delivery }: TaskState, changes: DeliverySettings): void {
  if (delivery && (changes.branch ?? delivery.branch) !== delivery.branch) {
    throw new PaddockError("conflict", `This task delivers to ${delivery.branch}. Start another for another branch.`);
  }
  settings.delivery = { ...settings.delivery, ...changes };
}

function stillAtWork(): PaddockError {
  return new PaddockError("conflict", "This task is still at work. Wait until it has settled, or cancel it.");
}

/** Results of one command must not be shown, or published, as those of another. */
function forgetChecks(state: TaskState): void {
  state.baseline = undefined;
  for (const revision of state.tries.flatMap(({ latest, result }) => [latest, result])) {
    if (revision) revision.check = undefined;
  }
}
