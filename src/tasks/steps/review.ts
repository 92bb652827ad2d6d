import type { SandboxClient } from "../../client/client.ts";
import type { ChangedFile } from "../../protocol/api/diff-files.ts";
import type { GitStatus } from "../../protocol/api/git.ts";
import { MIB } from "../../protocol/limits/units.ts";
import type { Flag } from "../../protocol/tasks/task.ts";
import type { Review } from "../machine/state.ts";
import { flagsFor } from "../review/flags.ts";
import { revertFlag } from "../review/reverts.ts";
import { isTestFile } from "../review/test-files.ts";
import { branchOf, type TaskServices } from "../services.ts";

/** How many of a push's files are checked for having been undone. Each costs three calls to a container. */
const REVERT_FILES = 20;

interface Subject {
  readonly revision: string;
  readonly path: string;
  /** Undefined where there is no commit, and so every file is new. */
  readonly base: string | undefined;
}

/** Sizes up and flags the changes in a sandbox, and stores what the revision's patch cannot say: what set-up wrote. */
export async function reviewChanges(
  services: TaskServices,
  sandbox: SandboxClient,
  { revision, path: top, base }: Subject,
): Promise<{ review: Review; status: GitStatus }> {
  const { files: stored, spec } = services;
  const status = await sandbox.gitStatus({ path: top, base });
  const { files, truncated, setUp } = status;
  await stored.put(`${revision}.changes.json`, JSON.stringify({ setUp }));

  const print = printerIn(sandbox, top);
  const read = async (path: string): Promise<{ before?: string | undefined; after?: string | undefined }> => ({
    before: base && (await print("git", "cat-file", "blob", `${base}:${path}`)),
    after: await print("cat", `./${path}`),
  });
  const flags = await flagsFor({ files, command: spec().check?.command, read });
  flags.unshift(...(await revertFlags(services, sandbox, top)));
  if (truncated) flags.unshift({ kind: "check_changed", message: "The diff has too many files to look at them all." });

  const sum = (count: (file: ChangedFile) => number | null): number =>
    files.reduce((total, file) => total + (count(file) ?? 0), 0);
  const changes = {
    files: files.length,
    additions: sum((file) => file.additions),
    deletions: sum((file) => file.deletions),
  };
  const weight = {
    binaryFiles: sum((file) => Number(file.additions === null && !isTestFile(file.path))),
    lines: changes.deletions + sum((file) => (isTestFile(file.path) ? 0 : file.additions)),
  };
  return { review: { changes, weight, flags }, status };
}

/** What a program prints in the checkout, or undefined if it fails. */
function printerIn(sandbox: SandboxClient, cwd: string): (...argv: string[]) => Promise<string | undefined> {
  return async (...argv) => {
    const { exitCode, stdout } = await sandbox.exec({ argv, cwd, maxOutputBytes: MIB });
    return exitCode === 0 ? stdout : undefined;
  };
}

/** Looks at the files that people have pushed changes to, and that the work has changed again. */
async function revertFlags(services: TaskServices, sandbox: SandboxClient, top: string): Promise<Flag[]> {
  const { pushes } = services.state();
  if (pushes.length === 0) return [];
  const print = printerIn(sandbox, top);
  const show = async (commit: string, path: string): Promise<string> =>
    (await print("git", "cat-file", "blob", `${commit}:${path}`)) ?? "";
  await sandbox.gitFetch({ path: top, branch: branchOf(services) });
  const flags = new Map<string, Flag>();
  // A later push may itself have undone an earlier one, so only what the work changes since the latest counts.
  let changed: Set<string> | undefined;
  for (const { from, to } of pushes.toReversed()) {
    // This fails if the commits are gone, as after a forced push.
    const listed = await print("git", "diff", "--name-only", "--no-renames", "-z", from, to);
    if (listed === undefined) continue;
    changed ??= new Set(
      (await sandbox.gitStatus({ path: top, base: to })).files.flatMap((file) => [file.path, file.from ?? file.path]),
    );
    for (const path of [...changed.intersection(new Set(listed.split("\0")))].slice(0, REVERT_FILES)) {
      const work = (await print("cat", `./${path}`)) ?? "";
      const flag = revertFlag(path, { before: await show(from, path), pushed: await show(to, path), work });
      if (flag) flags.set(path, flag);
    }
  }
  return [...flags.values()];
}
