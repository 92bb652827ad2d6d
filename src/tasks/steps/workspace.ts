import type { SandboxClient } from "../../client/client.ts";
import { unlessMissing } from "../../objects/calls.ts";
import type { Rollback } from "../../protocol/api/sandboxes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { DESCRIBE_INSTRUCTION } from "../../protocol/tasks/answer.ts";
import { NAME_LABEL, nameOfTry } from "../../protocol/tasks/task.ts";
import { baseOf, checkpointOf, type Job, StepFailure } from "../job.ts";
import type { Results } from "../machine/facts.ts";
import { tryAt } from "../machine/rounds.ts";
import type { Revision } from "../machine/state.ts";
import type { Awake, StepServices } from "../sandboxes.ts";
import { applyAdditions } from "./environment.ts";
import { checkNotice } from "./prompt.ts";

/** The state holds no more of them than this, since their names come from the container. */
const NAMED_CONFLICTS = 50;

/** Leaves the try with a sandbox that is awake, has its latest revision or more, and has a session. */
export async function open(services: StepServices, job: Job<"open">): Promise<Results["open"]> {
  const { sandboxes, records, state } = services;
  const index = job.step.try;
  const checkpoint = checkpointOf(state());
  const { latest, needsRestore, sandbox: known } = tryAt(state(), index);
  const sandbox = (await sandboxes.wake(job, `try-${index}`)) ?? (await sandboxes.fork(job, `try-${index}`));
  const { id, lastRollback } = sandbox.record;
  if (id !== known) await adopt(services, sandbox, index);

  const noted = records.note("workspace", id);
  const crash = unseenRollback(services, id, lastRollback);
  const neededFrom = [latest?.at, noted?.rightAt].filter(Boolean).sort().at(-1) ?? "";
  const wasRestored = Boolean(latest ? id !== known || needsRestore || (crash && crash.to < neededFrom) : needsRestore);
  if (wasRestored) {
    const { at } = await sandbox.rollBack({ checkpoint });
    if (latest) {
      await applyRevision(services, sandbox, latest);
      await applyAdditions(sandbox, latest, job.signal);
    }
    records.setNote("workspace", id, { rightAt: isoTime(Date.now()), rollbackAt: at });
  } else {
    records.setNote("workspace", id, { rightAt: noted?.rightAt ?? "", rollbackAt: lastRollback?.at });
  }
  return { sandbox: id, wasRestored, session: await sessionOf(services, sandbox, index) };
}

/** Gives a try's new sandbox the lifetime and the name that the caller chose. Another sandbox may have that name by now. */
async function adopt({ spec }: StepServices, sandbox: Awake, index: number): Promise<void> {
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

async function sessionOf({ spec, state }: StepServices, sandbox: Awake, index: number): Promise<string> {
  const { session: known } = tryAt(state(), index);
  const { session, tries, check } = spec();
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
  const choices = { ...session, ...tries[index], instructions };
  const trustCheckout = spec().source.repo?.trusted;
  const idempotencyKey = `session of ${sandbox.record.id} after ${known}`;
  return (await sandbox.createSession({ agent: "claude", trustCheckout, ...choices, idempotencyKey })).id;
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
export async function wakeTry({ sandboxes }: StepServices, job: Job, index: number): Promise<Awake> {
  const sandbox = await sandboxes.wake(job, `try-${index}`);
  if (sandbox) return sandbox;
  throw new StepFailure(
    "sandbox_failed",
    "The try's sandbox was deleted. Send a follow-up to go on from its last diff.",
  );
}

export async function merge(services: StepServices, job: Job<"merge">): Promise<Results["merge"]> {
  const state = services.state();
  const { catchUp } = tryAt(state, job.step.try);
  if (!catchUp) return { conflicts: [] };
  const sandbox = await wakeTry(services, job, job.step.try);
  const { from, to, lineage } = catchUp;
  const { conflicts } = await sandbox.gitMerge({ path: baseOf(state).path, from, to, base: lineage.base });
  return { conflicts: conflicts.slice(0, NAMED_CONFLICTS) };
}
