import { type Git, gitFailure } from "../git.ts";
import { differingPaths, type Files, indexInfo, only } from "./files.ts";
import type { Snapshot } from "./snapshot.ts";

/** Stores files as a tree of the repository, and returns its id. `head` is a commit whose blobs it has already. */
export async function writeTree(git: Git, snapshot: Snapshot, files: Files, head: string | null): Promise<string> {
  const { scratch, commits, folder } = snapshot;
  await scratch.send(only(files, differingPaths(await commits.entries(folder, head), files)), git);
  const config = { "core.splitIndex": "false", "core.sparseCheckout": "false", "core.ignoreCase": "false" };
  const writer = git.withoutHooks().with({ encoding: "latin1", env: { GIT_INDEX_FILE: scratch.newPath() }, config });
  const added = await writer.attempt(["update-index", "-z", "--index-info"], { stdin: indexInfo(files) });
  // git only warns of a name that it refuses, such as one that Windows takes for `.git`.
  if (!added.ok || added.stderr.includes("Ignoring path")) throw gitFailure("The files could not be stored", added);
  return writer.run(["write-tree"]);
}
