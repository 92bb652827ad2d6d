import type { SandboxClient } from "../../client/client.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { checkSettings } from "../../protocol/tasks/creation.ts";
import type { Revision } from "../machine/state.ts";
import type { StepServices } from "../sandboxes.ts";

/** If the task names no check, it takes the one in the starting commit's `paddock.json`. */
export function takeDefaultCheck({ spec, setCheck }: StepServices, command: string | undefined): void {
  if (command !== undefined && !spec().check) setCheck(checkSettings.parse({ command }));
}

/** Installs the packages and tools that the agent had asked for by the time of a revision. */
export async function applyAdditions(sandbox: SandboxClient, { added }: Revision, signal: AbortSignal): Promise<void> {
  if (added) await sandbox.addToEnvironment(added, { signal });
}

/** Why `work` could not prepare an environment, if it could not. In a check that may be the diff's doing. */
export async function setupFailureOf(work: Promise<unknown>): Promise<string | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof PaddockError && error.code === "setup_failed") return error.message;
    throw error;
  }
}
