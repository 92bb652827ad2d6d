import { existsSync } from "node:fs";
import { copyFile, mkdir } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import type { SandboxClient } from "../../client/index.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import { autocrlfIn } from "./attributes.ts";
import { git, headOf } from "./git.ts";
import { listAll } from "./listing.ts";
import { scratchPath } from "./scratch.ts";
import type { Selection } from "./selection.ts";
import { BATCH_BYTES, upload } from "./upload.ts";

/** Marks a sandbox that holds the whole repository of the folder that it was made from. */
export const WHOLE_REPO_LABEL = "paddock/whole-repo";

/**
 * Makes the starting commit. `$1` is the branch, `$2` the user's commit if their history was sent, and `$3` their
 * `core.autocrlf`, with which a diff shows only the edited lines however the agent ends them.
 * It adds with --force, since a file that the user tracks may match a `.gitignore`, and would drop out of every diff.
 */
const COMMIT_ALL = `set -e
git init --quiet --initial-branch="$1"
[ -z "$2" ] || git update-ref HEAD "$2"
[ "$3" != true ] || git config core.autocrlf true
git add --all --force
[ -n "$2" ] && git diff --cached --quiet ||
  git -c user.name=Paddock -c user.email=agent@paddock.invalid commit --quiet --allow-empty -m "The folder as given"`;

/** Uploads the files, and commits them in the sandbox as they are. */
export async function sendFolder(sandbox: SandboxClient, selection: Selection, signal: AbortSignal): Promise<void> {
  const { folder, entries, repository } = selection;
  await upload(sandbox, { folder, entries, to: WORKSPACE, signal });
  const branch = repository && (await git(repository.top, ["branch", "--show-current"]));
  const head = repository && (await sendHistory(sandbox, repository.top, signal));
  const argv = ["bash", "-c", COMMIT_ALL, "bash", branch || "main", head ?? "", await autocrlfIn(folder)];
  const { exitCode, stderr } = await sandbox.exec({ argv, cwd: WORKSPACE }, { signal });
  if (exitCode !== 0) throw new PaddockError("git_failed", `The uploaded folder could not be committed: ${stderr}`);
  if (!repository?.prefix) return;
  const cwd = posix.resolve(WORKSPACE, repository.prefix);
  await sandbox.makeFolder({ path: cwd }, { signal });
  await sandbox.update({ cwd }, { signal });
}

/** Sends the commits that lead to HEAD, and returns its id. Other branches, stashes, hooks and settings are not sent. */
async function sendHistory(sandbox: SandboxClient, top: string, signal: AbortSignal): Promise<string | undefined> {
  const head = await headOf(top);
  if (!head) return undefined;
  const folder = scratchPath();
  await mkdir(join(folder, "objects/pack"), { recursive: true });
  const pack = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", `--max-pack-size=${BATCH_BYTES}`];
  await git(top, [...pack, join(folder, "objects/pack/pack")], { input: `${head}\n` });
  // A shallow clone lists there the commits whose parents it lacks.
  const shallow = resolve(top, await git(top, ["rev-parse", "--git-path", "shallow"]));
  if (existsSync(shallow)) await copyFile(shallow, join(folder, "shallow"));
  await upload(sandbox, {
    folder,
    entries: [...listAll(folder)],
    to: `${WORKSPACE}/.git`,
    signal,
    title: "the history",
  });
  return head;
}
