import { gitFailure } from "../git.ts";
import { differingPaths, type Files, indexInfo, only } from "./files.ts";
import { gitFolderOf } from "./git-folder.ts";
import type { Scan } from "./scan.ts";
import { damaged } from "./scratch.ts";

const SETTINGS = { "core.protectNTFS": "true", "core.looseCompression": "1" };

/**
 * Stores files as a tree of the repository, and returns its id. `head` is a commit whose blobs it has already.
 * Of the repository, git sees only the objects, so none of its settings or hooks has a say.
 */
export async function writeTree(
  { scratch, commits, folder }: Scan,
  files: Files,
  head: string | null,
): Promise<string> {
  const objects = `${scratch.alias(gitFolderOf(folder)?.common ?? damaged("its git folder"))}/objects`;
  const writer = (await scratch.gitIn(scratch.newFolder())).with({
    env: { GIT_OBJECT_DIRECTORY: objects },
    config: SETTINGS,
  });
  await scratch.send(only(files, differingPaths(await commits.entries(folder, head), files)), writer);
  const added = await writer.attempt(["update-index", "-z", "--index-info"], { stdin: indexInfo(files) });
  // git only warns of a name that it refuses, such as one that Windows takes for `.git`.
  if (!added.ok || added.stderr.includes("Ignoring path")) throw gitFailure("The files could not be stored", added);
  // A partial clone lacks some of the blobs that have not changed.
  return writer.run(["write-tree", "--missing-ok"]);
}
