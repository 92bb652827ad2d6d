import { unlessMissing } from "../../objects/calls.ts";
import { TASK_LABEL } from "../../protocol/tasks/task.ts";
import type { StepResults } from "../machine/facts.ts";
import { NO_COMMIT } from "../machine/state.ts";
import type { StepServices } from "../sandboxes.ts";
import { StepFailure, type StepRun } from "../services.ts";
import type { Place } from "../spec.ts";
import { requireCheckProgram } from "./check-program.ts";
import { wakeTry } from "./workspace.ts";

// A task that works in place has its caller's sandbox as its only try's. Nothing here changes that sandbox.

/** The base is the sandbox as it is now. Only a check needs a copy of it. */
export async function prepareInPlace(services: StepServices, run: StepRun): Promise<StepResults["prepare"]> {
  const { id, check, sandbox: settings } = services.spec();
  await services.sandboxes.borrow(placeOf(services).sandbox);
  const sandbox = await wakeTry(services, run, 0);
  services.tell({ type: "queued", step: run.step.id, queued: false });
  const status = await unlessMissing(sandbox.gitStatus({ path: settings.cwd }));
  const start = { path: status?.path ?? settings.cwd, commit: status?.base ?? NO_COMMIT };
  if (!check) return { base: start };

  if (start.commit === NO_COMMIT) {
    throw new StepFailure("setup_failed", `A check needs a checkout with a commit, and ${settings.cwd} is in none.`);
  }
  await requireCheckProgram(services.spec(), sandbox);
  const copy = await sandbox.createCheckpoint({ name: `base of task ${id}`, metadata: { [TASK_LABEL]: id } });
  await services.registry.taskBases.hold(id, copy.id);
  return { base: { ...start, checkpoint: copy.id } };
}

export async function openInPlace(services: StepServices, run: StepRun): Promise<StepResults["open"]> {
  const { id, lastRollback } = (await wakeTry(services, run, 0)).record;
  services.records.setNote("workspace", id, { restoredAt: "", rollbackAt: lastRollback?.at });
  return { ...placeOf(services), wasRestored: false };
}

function placeOf({ spec }: StepServices): Place {
  const { place } = spec().source;
  if (!place) throw new Error("A step in place was started for a task that has no place.");
  return place;
}
