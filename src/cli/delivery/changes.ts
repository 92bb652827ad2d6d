import type { GitStatus, PaddockClient, SandboxClient, Task, TaskChangeList } from "../../client/index.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import { problemIn } from "../../protocol/unfinished.ts";
import { Patch } from "../folder/patch.ts";

/** What an agent has changed in one checkout. */
export interface Changes {
  readonly list: Pick<GitStatus, "files" | "truncated"> & Pick<TaskChangeList, "revision" | "setUp" | "problem">;
  readonly patch: Patch;
  /** The task or the sandbox whose work it is. */
  readonly madeBy: Pick<Task, "id" | "labels">;
  readonly checkout: string;
  /** The changed files as they were before, which only a merge needs. */
  originals(): Promise<Patch>;
}

export interface SandboxChanges extends Changes {
  readonly sandbox: SandboxClient;
  readonly status: GitStatus;
}

export async function changesInSandbox(
  sandbox: SandboxClient,
  path: string | undefined,
  madeBy: Changes["madeBy"],
): Promise<SandboxChanges> {
  // In this order, so that a write between the two cannot be in the patch and not in the revision.
  const patch = await Patch.of(() => sandbox.diff({ path }));
  const status = await sandbox.gitStatus({ path });
  const originals = (): Promise<Patch> => Patch.of(() => sandbox.diff({ path: status.path, originals: true }));
  const list = { ...status, problem: problemIn(status) };
  return { list, patch, madeBy, checkout: status.path, originals, sandbox, status };
}

/** Of the best try, unless another is given. It wakes no sandbox. */
export async function changesOfTask(paddock: PaddockClient, task: Task, index = task.best): Promise<Changes> {
  const which = { id: task.id, try: index };
  const patch = await Patch.of(() => paddock.taskDiff(which));
  const list = await paddock.listTaskChanges(which);
  const originals = (): Promise<Patch> => Patch.of(() => paddock.taskDiff({ ...which, originals: true }));
  return { list, patch, madeBy: task, checkout: WORKSPACE, originals };
}
