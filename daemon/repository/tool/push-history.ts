import { randomUUID } from "node:crypto";
import { readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { Git, withFile } from "./git.ts";
import { exchange, reach, remoteFailure } from "./remote.ts";

/** What `git cat-file --batch` prints around each object, at most. */
const FRAME_BYTES = 100;

/** The commits and trees from which the Worker works out for itself what a push drops and changes. */
export async function pushHistory(request: ToolRequests["pushHistory"]): Promise<ToolReply<"pushHistory">> {
  const { path, url, oldId, newId, startTip } = request;
  const git = new Git(path);
  const commit = await git.commitOf(newId);
  if (!commit) return null;
  const { address, defaultTip } = await reach(git, url);
  const tips = [startTip, defaultTip].filter((id) => id !== undefined);
  await fetchMissing(git, url, address, oldId ? [oldId, ...tips] : tips);
  const base = request.base ? await git.commitOf(request.base) : undefined;
  const baselines = [...new Set([oldId, base, ...tips])].filter((id) => id !== undefined);

  // Each group proves one thing. Those that matter most come first, in case not all fit.
  const groups = [[newId, commit], oldId ? await commitsBetween(git, oldId, commit) : []];
  for (const baseline of baselines) groups.push(await differingTrees(git, baseline, commit));
  if (baselines.length === 0) groups.push(await differingTrees(git, undefined, commit));
  if (base) {
    groups.push(lines(await git.run(["for-each-ref", "--format=%(objectname)", "--points-at", base, "refs/tags"])));
    for (const tip of tips) groups.push(await commitsBetween(git, base, tip));
  }
  return { baselines, objects: await readObjects(git, await asManyAsFit(git, groups)) };
}

/** The remote's branches may have moved since the clone. No ref changes. */
async function fetchMissing(git: Git, url: string, address: string, ids: readonly string[]): Promise<void> {
  const missing: string[] = [];
  for (const id of new Set(ids)) if (!(await git.commitOf(id))) missing.push(id);
  if (missing.length === 0) return;
  const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const fetched = await exchange(git, url, ["fetch", ...options, address, ...missing]);
  if (!fetched.ok) throw remoteFailure(url, fetched);
}

async function commitsBetween(git: Git, ancestor: string, tip: string): Promise<string[]> {
  return lines(await git.run(["rev-list", "--ancestry-path", `${ancestor}..${tip}`]));
}

async function differingTrees(git: Git, baseline: string | undefined, commit: string): Promise<string[]> {
  const commits = baseline ? [baseline, commit] : [commit];
  const tops = lines(await git.run(["rev-parse", ...commits.map((id) => `${id}^{tree}`)]));
  const before = baseline ?? (await git.run(["hash-object", "-t", "tree", "--stdin"]));
  const changes = lines(await git.run(["diff-tree", "-r", "-t", "--raw", "--no-renames", before, commit]));
  const trees = changes.flatMap((change) => {
    const [oldMode, newMode, oldId = "", newId = ""] = change.slice(1).split(" ", 4);
    return [...(oldMode === "040000" ? [oldId] : []), ...(newMode === "040000" ? [newId] : [])];
  });
  return [...commits, ...tops, ...trees];
}

async function asManyAsFit(git: Git, groups: readonly string[][]): Promise<string[]> {
  const chosen = new Set<string>();
  let room = limits.pushHistoryBytes;
  for (const group of groups) {
    const fresh = [...new Set(group).difference(chosen)];
    if (fresh.length === 0) continue;
    const sizes = lines(await git.run(["cat-file", "--batch-check=%(objectsize)"], { stdin: fresh.join("\n") }));
    const bytes = sizes.reduce((total, size) => total + Number(size) + FRAME_BYTES, 0);
    if (bytes > room) continue;
    room -= bytes;
    for (const id of fresh) chosen.add(id);
  }
  return [...chosen];
}

/** By way of a file, since trees are not text. */
async function readObjects(git: Git, ids: readonly string[]): Promise<string> {
  const file = join(tmpdir(), `paddock-${randomUUID()}.objects`);
  try {
    await withFile(file, "wx", (stdout) => git.run(["cat-file", "--batch"], { stdin: ids.join("\n"), stdout }));
    return await readFile(file, "base64");
  } finally {
    await rm(file, { force: true });
  }
}

function lines(text: string): string[] {
  return text === "" ? [] : text.split("\n");
}
