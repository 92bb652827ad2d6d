import type { SandboxClient } from "../../client/client.ts";
import { itemsOf } from "../../client/pages.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { hasEnded } from "../../protocol/sessions/turn.ts";
import { problemIn } from "../../protocol/unfinished.ts";
import { baseOf, type Job, StepFailure, unlessMissing } from "../job.ts";
import type { Results } from "../machine/facts.ts";
import { lineageOf, tryAt } from "../machine/rounds.ts";
import type { StepServices } from "../sandboxes.ts";
import { filesWithMarkers } from "./conflict-markers.ts";
import { reviewChanges } from "./review.ts";
import { passOnEvents } from "./turn.ts";
import { unseenRollback, wakeTry } from "./workspace.ts";

/** Takes a try's work out of its sandbox and into R2, where it outlives the machine. */
export async function collect(services: StepServices, job: Job<"collect">): Promise<Results["collect"]> {
  const { files, state, sandboxes } = services;
  const { id, try: index } = job.step;
  const each = tryAt(state(), index);
  const found = sandboxes.find(`try-${index}`);
  if (each.cancelled && found) await unlessMissing(endTurns(services, job, found));

  const sandbox = await wakeTry(services, job, index);
  const at = isoTime(Date.now());
  const comparison = { path: baseOf(state()).path, base: lineageOf(state(), each).base };
  const [{ review, status }, patch] = await Promise.all([
    reviewChanges(services, sandbox, { revision: id, ...comparison }),
    sandbox.diff(comparison),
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
  const problem = problemIn(status) ?? markersLeft;

  // Looked at last, as the container may have died at any point since the turn.
  const crash = unseenRollback(services, sandbox.record.id, (await sandbox.get()).lastRollback);
  const isLost = crash && (each.turnEndedAt === undefined || crash.to < each.turnEndedAt);
  return isLost ? "lost" : { revision: { id, at, ...review, problem } };
}

async function endTurns(services: StepServices, job: Job<"collect">, sandbox: SandboxClient): Promise<void> {
  const session = String(tryAt(services.state(), job.step.try).session);
  for await (const turn of itemsOf((page) => sandbox.listTurns({ session, ...page }))) {
    if (!hasEnded(turn)) await sandbox.cancelTurn({ session, turn: turn.id });
  }
  await Array.fromAsync(passOnEvents(services, job, sandbox, { follow: false }));
}
