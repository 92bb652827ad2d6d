import type { SandboxClient } from "../../client/client.ts";
import { unlessMissing } from "../../objects/calls.ts";
import type { Rollback } from "../../protocol/api/sandboxes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { DESCRIBE_INSTRUCTION } from "../../protocol/tasks/answer.ts";
import { NAME_LABEL, nameOfTry } from "../../protocol/tasks/task.ts";
import type { StepResults } from "../machine/facts.ts";
import { tryAt } from "../machine/rounds.ts";
import type { Revision } from "../machine/state.ts";
import type { AwakeSandbox, StepServices } from "../sandboxes.ts";
import { baseOf, checkpointOf, StepFailure, type StepRun } from "../services.ts";
import { choiceOf } from "../spec.ts";
import { applyAdditions } from "./environment.ts";
import { checkNotice } from "./prompt.ts";

/** How many files with conflicts the state keeps. Their names come from the container. */
const NAMED_CONFLICTS = 50;

/** Leaves the try with a sandbox that is awake, has its latest revision or more, and has a session. */
export async function open(services: StepServices, run: StepRun<"open">): Promise<StepResults["open"]> {
  const { sandboxes, records, state } = services;
  const index = run.step.try;
  const checkpoint = checkpointOf(state());
  const { latest, needsRestore, sandbox: known } = tryAt(state(), index);
  const sandbox = (await sandboxes.wake(run, `try-${index}`)) ?? (await sandboxes.fork(run, `try-${index}`));
  const { id, lastRollback } = sandbox.record;
  if (id !== known) await applyNameAndLifetime(services, sandbox, index);

  const noted = records.note("workspace", id);
  const crash = unseenRollback(services, id, lastRollback);
  // A crash matters only if it went back to before the latest revision was made, or was last put back.
  const neededFrom = [latest?.at, noted?.restoredAt].filter(Boolean).sort().at(-1) ?? "";
  const wasRestored = Boolean(latest ? id !== known || needsRestore || (crash && crash.to < neededFrom) : needsRestore);
  if (wasRestored) {
    const { at } = await sandbox.rollBack({ checkpoint });
    if (latest) {
      await applyRevision(services, sandbox, latest);
      await applyAdditions(sandbox, latest, run.signal);
    }
    records.setNote("workspace", id, { restoredAt: isoTime(Date.now()), rollbackAt: at });
  } else {
    records.setNote("workspace", id, { restoredAt: noted?.restoredAt ?? "", rollbackAt: lastRollback?.at });
  }
  return { sandbox: id, wasRestored, session: await sessionOf(services, sandbox, index) };
}

/** Gives a try's new sandbox the lifetime and the name that the caller chose. Another sandbox may have that name by now. */
async function applyNameAndLifetime({ spec }: StepServices, sandbox: AwakeSandbox, index: number): Promise<void> {
  const { lifetimeMs, tries, sandbox: settings } = spec();
  const name = settings.labels[NAME_LABEL];
  if (lifetimeMs) await sandbox.update({ lifetimeMs });
  if (name === undefined) return;
  await sandbox.update({ name: nameOfTry(name, index, tries.length) }).catch((error: unknown) => {
    if (!["conflict", "invalid_argument"].includes(String(PaddockError.from(error)?.code))) throw error;
  });
}

/** A rollback that the task did not ask for and has not dealt with, as after a crash. */
export function unseenRollback(
  { records }: StepServices,
  sandbox: string,
  last: Rollback | undefined,
): Rollback | undefined {
  return last?.at === records.note("workspace", sandbox)?.rollbackAt ? undefined : last;
}

async function sessionOf({ spec, state }: StepServices, sandbox: AwakeSandbox, index: number): Promise<string> {
  const { session: known } = tryAt(state(), index);
  const { session, check } = spec();
  const instructions = [
    session.instructions,
    check && checkNotice(check),
    "Leave your changes in the working files. Paddock commits and delivers them.",
    state().settings.delivery.deliver !== "diff" && DESCRIBE_INSTRUCTION,
  ]
    .filter(Boolean)
    .join("\n\n");
  const found = known === undefined ? undefined : await unlessMissing(sandbox.getSession({ session: known }));
  // The check or the delivery may have been changed since.
  if (found && found.instructions !== instructions) await sandbox.updateSession({ session: found.id, instructions });
  if (found) return found.id;
  const choices = { ...session, ...choiceOf(spec(), index), instructions };
  const trustCheckout = spec().source.repo?.trusted;
  const idempotencyKey = `session of ${sandbox.record.id} after ${known}`;
  return (await sandbox.createSession({ trustCheckout, ...choices, idempotencyKey })).id;
}

/** Puts a revision into a sandbox that is as the base was. */
export async function applyRevision(
  { files, state }: StepServices,
  sandbox: SandboxClient,
  revision: Revision,
): Promise<void> {
  const body = revision.changes.files > 0 ? (await files.get(`${revision.id}.patch`)).body : "";
  await sandbox.applyPatch({ path: baseOf(state()).path, base: revision.lineage.base, body });
}

/** The sandbox that `open` left. */
export async function wakeTry({ sandboxes }: StepServices, run: StepRun, index: number): Promise<AwakeSandbox> {
  const sandbox = await sandboxes.wake(run, `try-${index}`);
  if (sandbox) return sandbox;
  throw new StepFailure(
    "sandbox_failed",
    "The try's sandbox was deleted. Send a follow-up to go on from its last diff.",
  );
}

export async function merge(services: StepServices, run: StepRun<"merge">): Promise<StepResults["merge"]> {
  const state = services.state();
  const { catchUp } = tryAt(state, run.step.try);
  if (!catchUp) return { conflicts: [] };
  const sandbox = await wakeTry(services, run, run.step.try);
  const { from, to, lineage } = catchUp;
  const { conflicts } = await sandbox.gitMerge({ path: baseOf(state).path, from, to, base: lineage.base });
  return { conflicts: conflicts.slice(0, NAMED_CONFLICTS) };
}
