import type { SetUpRecord } from "../../../../src/protocol/daemon/diff-rules.ts";
import type { Place } from "../../../../src/protocol/daemon/repository.ts";
import { type RawPath, rawPath } from "../../../../src/protocol/raw-path.ts";
import { assumedBase } from "../checkouts.ts";
import type { Git } from "../git.ts";
import { Commits } from "./commits.ts";
import type { Files } from "./files.ts";
import { type ObjectFormat, type Scratch, withScratch } from "./scratch.ts";
import { removeSetUp } from "./set-up.ts";
import { readWorkingTree, type WorkingTree } from "./working-tree.ts";

/** The work in a checkout at one moment. A diff, a status and a commit are each made from one, so they agree. */
export interface Scan extends WorkingTree {
  readonly scratch: Scratch;
  readonly commits: Commits;
  readonly folder: RawPath;
  /** The starting commit, and its files. */
  readonly base: string | null;
  readonly start: Files;
  /** What is on the disk and not in `files`, because set-up wrote it. */
  readonly setUp: SetUpRecord;
}

/** `asGiven` goes by the rules in the folder, and not by those of its starting commit. */
export async function withScan<T>(
  git: Git,
  place: Place & { readonly asGiven?: boolean },
  work: (scan: Scan) => Promise<T>,
): Promise<T> {
  const { asGiven = false, cacheKey } = place;
  const checkout = place.checkouts.find(({ path }) => path === git.folder);
  const base = checkout ? checkout.base : await assumedBase(git, place);
  const { ignore = [], autocrlf = false, setUp: known = [] } = checkout?.rules ?? {};
  const [folder, checkouts] = [rawPath(git.folder), place.checkouts.map(({ path }) => rawPath(path))];

  return withScratch(await objectFormat(git, base), async (scratch) => {
    const commits = new Commits(scratch);
    const reading = { scratch, commits, checkouts, ignore, autocrlf, asGiven, cacheKey };
    const tree = await readWorkingTree(reading, folder, base);
    const start = await commits.files(folder, base);
    const watch = place.installs?.find(({ path }) => path === git.folder);
    const setUp = removeSetUp({ folder, start, files: tree.files }, known, watch);
    return work({ ...tree, scratch, commits, folder, base, start, setUp });
  });
}

async function objectFormat(git: Git, commit: string | null): Promise<ObjectFormat> {
  const isLong = commit ? commit.length > 40 : (await git.find(["rev-parse", "--show-object-format"])) === "sha256";
  return isLong ? "sha256" : "sha1";
}
