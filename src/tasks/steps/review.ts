import type { SandboxClient } from "../../client/client.ts";
import type { ChangedFile } from "../../protocol/api/diff-files.ts";
import type { GitStatus } from "../../protocol/api/git.ts";
import { MIB } from "../../protocol/limits/units.ts";
import type { TaskServices } from "../job.ts";
import type { Review } from "../machine/state.ts";
import { flagsFor, isTestFile } from "../review/flags.ts";

interface Subject {
  readonly revision: string;
  readonly path: string;
  readonly base: string;
}

/** Sizes up and flags the changes in a sandbox, and stores what the revision's patch cannot say: what set-up wrote. */
export async function reviewChanges(
  { files: stored, spec }: TaskServices,
  sandbox: SandboxClient,
  { revision, path: top, base }: Subject,
): Promise<{ review: Review; status: GitStatus }> {
  const status = await sandbox.gitStatus({ path: top, base });
  const { files, truncated, setUp } = status;
  await stored.put(`${revision}.changes.json`, JSON.stringify({ setUp }));

  const print = async (...argv: string[]): Promise<string | undefined> => {
    const { exitCode, stdout } = await sandbox.exec({ argv, cwd: top, maxOutputBytes: MIB });
    return exitCode === 0 ? stdout : undefined;
  };
  const read = async (path: string): Promise<{ before?: string | undefined; after?: string | undefined }> => ({
    before: await print("git", "cat-file", "blob", `${base}:${path}`),
    after: await print("cat", `./${path}`),
  });
  const flags = await flagsFor({ files, command: spec().check?.command, read });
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
