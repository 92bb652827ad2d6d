import type { SandboxClient } from "../client/client.ts";
import { itemsOf } from "../client/pages.ts";
import { hasEnded } from "../protocol/sessions/turn.ts";
import { taskOfTurn } from "../protocol/tasks/task.ts";

/** Cancels the turns that a task has under way in a session, and leaves anyone else's. */
export async function endTurns(sandbox: SandboxClient, session: string, task: string): Promise<void> {
  for await (const turn of itemsOf((page) => sandbox.listTurns({ session, ...page }))) {
    if (!hasEnded(turn) && taskOfTurn(turn) === task) await sandbox.cancelTurn({ session, turn: turn.id });
  }
}
