import type { Checkout } from "../protocol/api/repository.ts";
import { PaddockError } from "../protocol/errors.ts";
import { WORKSPACE } from "../protocol/fields.ts";
import type { UploadedFolder } from "../protocol/tasks/upload.ts";
import type { SandboxClient } from "./client.ts";

/**
 * Makes the starting commit. `$1` is the branch, `$2` the user's commit if their history was sent, and `$3` their
 * `core.autocrlf`. With that setting, a diff shows only the edited lines, whichever line endings the agent writes.
 * It adds with --force, since a file that the user tracks may match a `.gitignore`, and would drop out of every diff.
 */
const COMMIT_ALL = `set -e
git init --quiet --initial-branch="$1"
[ -z "$2" ] || git update-ref HEAD "$2"
[ "$3" != true ] || git config core.autocrlf true
git add --all --force
git rev-parse --quiet --verify HEAD > /dev/null && git diff --cached --quiet ||
  git -c user.name=Paddock -c user.email=agent@paddock.invalid commit --quiet --allow-empty -m "The folder as given"`;

/** Commits the files that were uploaded to a sandbox's workspace as they are, and starts their install. */
export async function registerFolder(
  sandbox: SandboxClient,
  { branch, head = "", autocrlf, ...registration }: UploadedFolder,
  signal: AbortSignal,
): Promise<Checkout> {
  const argv = ["bash", "-c", COMMIT_ALL, "bash", branch, head, String(autocrlf)];
  const { exitCode, stderr } = await sandbox.exec({ argv, cwd: WORKSPACE }, { signal });
  if (exitCode !== 0) throw new PaddockError("git_failed", `The uploaded folder could not be committed: ${stderr}`);
  return sandbox.registerCheckout(registration, { signal });
}
