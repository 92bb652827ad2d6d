import { existsSync } from "node:fs";
import { copyFile, mkdir } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { WORKSPACE } from "../../protocol/fields.ts";
import type { UploadedFolder } from "../../protocol/tasks/upload.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { autocrlfIn } from "./attributes.ts";
import { git, headOf } from "./git.ts";
import { listAll } from "./listing.ts";
import { scratchPath } from "./scratch.ts";
import type { Selection } from "./selection.ts";
import { BATCH_BYTES, type Receiver, summaryOf, upload } from "./upload.ts";

/** Marks a sandbox that holds the whole repository of the folder that it was made from. */
export const WHOLE_REPO_LABEL = "paddock/whole-repo";

/** Uploads the files. Returns how they are to be committed. */
export async function sendFolder(
  receive: Receiver,
  selection: Selection & Pick<UploadedFolder, "install">,
): Promise<UploadedFolder> {
  const { folder, entries, repository, install, ignore } = selection;
  await upload(receive, { folder, entries, to: WORKSPACE });
  const branch = repository && (await git(repository.top, ["branch", "--show-current"]));
  const head = repository && (await sendHistory(receive, repository.top));
  screen.say(err.dim(`Uploaded ${oneLine(folder)} (${summaryOf(entries)})`));
  return { install, ignore, branch: branch || "main", head, autocrlf: (await autocrlfIn(folder)) === "true" };
}

/** Where the user's folder is, if its whole repository is sent. */
export function cwdFor({ repository }: Selection): string | undefined {
  return repository?.prefix ? posix.resolve(WORKSPACE, repository.prefix) : undefined;
}

/** Sends the commits that lead to HEAD, and returns its id. Other branches, stashes, hooks and settings are not sent. */
async function sendHistory(receive: Receiver, top: string): Promise<string | undefined> {
  const head = await headOf(top);
  if (!head) return undefined;
  const folder = scratchPath();
  await mkdir(join(folder, "objects/pack"), { recursive: true });
  const pack = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", `--max-pack-size=${BATCH_BYTES}`];
  await git(top, [...pack, join(folder, "objects/pack/pack")], { input: `${head}\n` });
  // A shallow clone lists there the commits whose parents it lacks.
  const shallow = resolve(top, await git(top, ["rev-parse", "--git-path", "shallow"]));
  if (existsSync(shallow)) await copyFile(shallow, join(folder, "shallow"));
  await upload(receive, { folder, entries: [...listAll(folder)], to: `${WORKSPACE}/.git`, title: "the history" });
  return head;
}
