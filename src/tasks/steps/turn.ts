import type { SandboxClient } from "../../client/client.ts";
import type { SandboxEvent } from "../../protocol/api/events.ts";
import { amountsOf, mapBudget } from "../../protocol/cost.ts";
import { isoTime } from "../../protocol/fields.ts";
import { SECOND_MS } from "../../protocol/limits/units.ts";
import { hasEnded } from "../../protocol/sessions/turn.ts";
import type { TaskEventBody } from "../../protocol/tasks/events.ts";
import { turnKeyOf } from "../../protocol/tasks/task.ts";
import { keepArtifacts } from "../artifacts.ts";
import type { StepResults } from "../machine/facts.ts";
import { tryAt } from "../machine/rounds.ts";
import type { StepServices } from "../sandboxes.ts";
import type { StepRun } from "../services.ts";
import { choiceOf } from "../spec.ts";
import { imagesFor, promptFor } from "./prompt.ts";
import { unseenRollback, wakeTry } from "./workspace.ts";

const METER_EVERY_MS = 2 * SECOND_MS;
/** A server that is stopping puts its sandboxes to sleep first, and must not find them awake again. */
const AFTER_SLEEP_MS = 10 * SECOND_MS;
const FROM_THE_MODEL = ["message.delta", "reasoning", "tool.call", "turn.usage"];

export async function turn(services: StepServices, run: StepRun<"turn">): Promise<StepResults["turn"]> {
  const { sandboxes, records, state, spec } = services;
  const { step, signal } = run;
  const sandbox = await wakeTry(services, run, step.try);
  const each = tryAt(state(), step.try);
  const session = String(each.session);

  if (!records.note("submitted", step.id) && unseenRollback(services, sandbox.record.id, sandbox.record.lastRollback)) {
    const reason = "The container was lost before the turn began.";
    return { status: "failed", code: "container_lost", reason, endedAt: isoTime(Date.now()), hasText: false };
  }

  // In place, the budget and the hosts are the sandbox's own, and so is the session with its defaults.
  const { place } = spec().source;
  const hasBudget = !place && (await giveShare(services, run, sandbox));
  const { model, effort } = choiceOf(spec(), step.try);
  const images = await imagesFor(services, each);
  signal.throwIfAborted();
  records.setNote("submitted", step.id, true);
  // As its sender, so that the sandbox knows who has worked in it, and another's subscription does not serve them.
  const sender = services.paddockAs(records.senderOf(each.prompt?.message));
  const submitted = await sender.sandbox(sandbox.record.id).submitTurn({
    session,
    prompt: promptFor(services, each),
    images,
    timeoutMs: step.timeoutMs,
    idempotencyKey: turnKeyOf(spec().id, step.id),
    ...(place && { mode: state().mode, model, effort }),
  });
  records.setNote("turn", String(step.try), submitted.id);
  records.setNote("carries", submitted.id, records.unheardIn(each));

  let meteredAt = Date.now();
  for await (const event of passOnEvents(services, run, sandbox, { follow: !hasEnded(submitted) })) {
    if (FROM_THE_MODEL.includes(event.type) && !state().round?.agentStarted)
      services.tell({ type: "agentStarted", step: step.id });
    if (event.type === "turn.ended" && event.turn === submitted.id) break;
    if (event.type.startsWith("message") || Date.now() - meteredAt < METER_EVERY_MS) continue;
    await sandboxes.meter(`try-${step.try}`);
    meteredAt = Date.now();
  }

  const { status, code, reason, text, endedAt } = await sandbox.getTurn(
    { session, turn: submitted.id, wait: true },
    { signal },
  );
  // What is left of its share goes back to the task, so nothing that the agent left running may spend it.
  const { tokens } = await sandboxes.meter(`try-${step.try}`);
  if (hasBudget) await sandbox.update({ budget: { tokens } });
  const monthSpentUntil = code === "budget_exceeded" && !place ? await endOfSpentMonth(services) : undefined;
  if (text) records.setNote("answer", step.id, text);
  // No `collect` follows a plan.
  if (status === "done" && state().mode === "plan") await keepArtifacts(services, step.try, sandbox);
  if (code === "sandbox_slept" && !place) await scheduler.wait(AFTER_SLEEP_MS, { signal });
  if (status === "queued" || status === "running" || !endedAt)
    throw new Error("A turn that was waited for has not ended.");
  return { status, code, reason, endedAt, hasText: Boolean(text), monthSpentUntil };
}

/** When the owner may spend again, if its `monthlyUsd` is spent. */
async function endOfSpentMonth({ paddock }: StepServices): Promise<number | undefined> {
  const { monthlyUsd = Infinity, usedUsd, endsAt } = (await paddock.getUsage({ limit: 1 })).month;
  return usedUsd >= monthlyUsd ? Date.parse(endsAt) : undefined;
}

/** Gives the sandbox the task's hosts and the turn's share of the budget. Returns whether there is a budget. */
async function giveShare(
  { sandboxes, state, spec }: StepServices,
  { step }: StepRun<"turn">,
  sandbox: SandboxClient,
): Promise<boolean> {
  const usedHere = amountsOf(await sandboxes.meter(`try-${step.try}`));
  // The try's earlier sandboxes count towards its limit too.
  const usedInAll = amountsOf(tryAt(state(), step.try).cost);
  // The budget may have been lowered since the step began.
  const { limit } =
    state()
      .steps.filter((now) => now.do === "turn")
      .find(({ id }) => id === step.id) ?? step;
  const budget = limit && mapBudget(limit, (most, unit) => Math.max(most - usedInAll[unit] + usedHere[unit], 0));
  await sandbox.update({ budget, egress: spec().sandbox.egress });
  return budget !== null;
}

/** Copies a try's session events into the task's own, each exactly once, and yields them. */
export async function* passOnEvents(
  { records, spec, state, emit, tell }: StepServices,
  { step, signal }: StepRun<"turn" | "collect">,
  sandbox: SandboxClient,
  { follow }: { follow: boolean },
): AsyncGenerator<SandboxEvent> {
  const { session, sandbox: id = "" } = tryAt(state(), step.try);
  for await (const event of await sandbox.events({ session, follow, after: records.note("cursor", id) }, { signal })) {
    signal.throwIfAborted();
    // The caller's own session has other people's turns too.
    if (spec().source.place && !("turn" in event && event.turn === records.note("turn", String(step.try)))) continue;
    const { cursor, at, ...body } = event;
    emit({ ...body, try: step.try } as TaskEventBody);
    records.setNote("cursor", id, cursor);
    if (event.type === "message" && event.role === "user") {
      for (const prompt of records.note("carries", event.turn) ?? []) records.setStanding(prompt, "heard");
      emit({ type: "task.updated" });
    }
    if (event.type === "request.opened") records.openRequest(step.try, event.request);
    if (event.type === "request.closed") {
      const { request, outcome, by } = event;
      if (by) records.noteAnswer({ id: request, try: step.try, outcome, by, at });
      records.closeRequests(step.try, request);
    }
    if (event.type === "turn.ended") records.closeRequests(step.try);
    if (event.type.startsWith("request.")) {
      const [request] = records.requests(step.try);
      const waitsFor = request && (request.kind === "question" ? "answer_needed" : "approval_needed");
      tell({ type: "waitsFor", step: step.id, waitsFor });
    }
    yield event;
  }
}
