import { allOf } from "../../objects/calls.ts";
import type { StepResults } from "../machine/facts.ts";
import type { TaskState } from "../machine/state.ts";
import type { StepServices } from "../sandboxes.ts";
import type { StepRun } from "../services.ts";

export async function release(
  { sandboxes, records, registry, spec, state }: StepServices,
  { step }: StepRun<"release">,
): Promise<null> {
  const kept = step.keep.map((index) => `try-${index}`);
  await allOf(sandboxes.roles().map((role) => (kept.includes(role) ? sandboxes.sleep(role) : sandboxes.delete(role))));
  for (const index of state().tries.keys()) records.closeRequests(index);
  // Until there is a base, the copy of the caller's sandbox is still needed.
  await registry.taskBases.release(spec().id, state().base?.checkpoint ?? spec().source.checkpoint);
  return null;
}

/** Leaves the record, the transcripts, the diffs, the artifacts and the checks' output. */
export async function expire({
  sandboxes,
  registry,
  records,
  files,
  spec,
  state,
}: StepServices): Promise<StepResults["expire"]> {
  await allOf(sandboxes.roles().map((role) => sandboxes.delete(role)));
  const baseKept = spec().source.repo === undefined;
  if (!baseKept) await registry.taskBases.release(spec().id);
  // The first prompt's images go to each new session, and an unheard one may be sent again.
  const prompts = records.messages(0).filter(({ standing }, index) => index === 0 || standing !== "heard");
  await files.deleteAll(new Set([...stillShown(state()), "artifacts", ...prompts.map(({ id }) => id)]));
  return { baseKept };
}

function stillShown({ tries, baseline, messages }: TaskState): Set<string> {
  const ofTries = tries.flatMap(({ latest, result, checks, prompt }) => [
    latest,
    result,
    ...checks,
    { id: prompt?.message },
  ]);
  return new Set([baseline, ...messages, ...ofTries].flatMap((each) => each?.id ?? []));
}
