import type { SandboxClient } from "../../client/client.ts";
import { unlessMissing } from "../../objects/calls.ts";
import { hasAdditions } from "../../protocol/environment/additions.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { problemIn } from "../../protocol/unfinished.ts";
import { keepArtifacts } from "../artifacts.ts";
import { endTurns } from "../end-turns.ts";
import type { StepResults } from "../machine/facts.ts";
import { lineageOf, tryAt } from "../machine/rounds.ts";
import { NO_COMMIT, NO_WORK, type Revision } from "../machine/state.ts";
import type { StepServices } from "../sandboxes.ts";
import { baseOf, StepFailure, type StepRun } from "../services.ts";
import { filesWithMarkers } from "./conflict-markers.ts";
import { reviewChanges } from "./review.ts";
import { passOnEvents } from "./turn.ts";
import { unseenRollback, wakeTry } from "./workspace.ts";

/** Takes a try's work out of its sandbox and into R2, where it outlives the machine. */
export async function collect(services: StepServices, run: StepRun<"collect">): Promise<StepResults["collect"]> {
  const { spec, state, sandboxes } = services;
  const { try: index } = run.step;
  const each = tryAt(state(), index);
  const found = sandboxes.find(`try-${index}`);
  if (each.cancelled && found) await unlessMissing(stopAgent(services, run, found));

  const sandbox = await wakeTry(services, run, index);
  const at = isoTime(Date.now());
  await keepArtifacts(services, index, sandbox);
  const storing = storeRevision(services, run, sandbox);
  // In place, the agent may work in a folder that has nothing to be compared with.
  const stored = await (spec().source.place ? unlessMissing(storing) : storing);

  // Looked at last, as the container may have died at any point since the turn.
  const crash = unseenRollback(services, sandbox.record.id, (await sandbox.get()).lastRollback);
  const isLost = crash && (each.turnEndedAt === undefined || crash.to < each.turnEndedAt);
  return isLost ? "lost" : { revision: { ...(stored ?? NO_WORK), at } };
}

async function storeRevision(
  services: StepServices,
  { step }: StepRun<"collect">,
  sandbox: SandboxClient,
): Promise<Omit<Revision, "at" | "lineage">> {
  const { files, state, spec } = services;
  const { id } = step;
  const each = tryAt(state(), step.try);
  const { base } = lineageOf(state(), each);
  const comparison = { path: baseOf(state()).path, base: base === NO_COMMIT ? undefined : base };
  const [{ review, status }, patch, { added }] = await Promise.all([
    reviewChanges(services, sandbox, { revision: id, ...comparison }),
    sandbox.diff(comparison),
    sandbox.getEnvironment(),
  ]);
  if (Number(patch.headers.get("content-length")) > limits.taskDiffBytes) {
    await patch.body?.cancel();
    const way = "Its sandbox is kept. Send a follow-up that deletes or ignores the large files.";
    throw new StepFailure("limit_exceeded", `The diff is over the limit of ${limits.taskDiffBytes} bytes. ${way}`);
  }
  await files.put(`${id}.patch`, patch.body);
  if (review.changes.files > 0) {
    await files.put(`${id}.originals`, (await sandbox.diff({ ...comparison, originals: true })).body);
  }
  const marked = each.conflicts.length > 0 ? await filesWithMarkers((await files.get(`${id}.patch`)).body) : [];
  const markersLeft = marked.length > 0 ? `These files still have conflict markers: ${marked.join(", ")}.` : undefined;
  // The caller's own sandbox may have been left in the middle of a merge on purpose, which only stops a check.
  const problem = spec().source.place && !spec().check ? undefined : (problemIn(status) ?? markersLeft);
  return { id, ...review, problem, ...(hasAdditions(added) && { added }) };
}

async function stopAgent(services: StepServices, run: StepRun<"collect">, sandbox: SandboxClient): Promise<void> {
  await endTurns(sandbox, String(tryAt(services.state(), run.step.try).session), services.spec().id);
  await Array.fromAsync(passOnEvents(services, run, sandbox, { follow: false }));
}
