import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { asManyAsFit } from "../../../src/protocol/as-many-as-fit.ts";
import { type DiffRules, joinRecords } from "../../../src/protocol/daemon/diff-rules.ts";
import type { Place, ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { repositoryUrlIfAny } from "../../../src/protocol/repository-url.ts";
import { differsFrom } from "./changes.ts";
import { exclude, prepare, requireCommit, requireNoLink } from "./checkouts.ts";
import { Git } from "./git.ts";
import { goModulesOf } from "./go-modules.ts";
import { differingPaths } from "./scan/files.ts";
import { patternsIn } from "./scan/ignore-rules.ts";
import { withScan } from "./scan/scan.ts";
import { recordOf } from "./scan/set-up.ts";
import { writeTree } from "./scan/write-tree.ts";
import { textOf } from "./text-of.ts";

type Request = ToolRequests["register"];

/** Makes a checkout of a folder that is there already. */
export async function register(request: Request): Promise<ToolReply<"register">> {
  const { path, url } = request;
  if (!existsSync(path) || !(await stat(path)).isDirectory()) {
    throw new PaddockError("not_found", `There is no folder ${path}. Upload it first.`);
  }
  await requireNoLink(path);
  const git = new Git(path);
  const isNew = !git.holdsRepository(".");
  if (isNew && request.base) throw new PaddockError("ref_not_found", `${path} is no repository yet. Leave base out.`);
  if (isNew) await git.run(["init", "--quiet", "--initial-branch=main"]);
  const rules = await rulesFor(git, request);
  await prepare(git, undefined);
  await exclude(git, request.ignore ?? []);

  const startingAt = (base: string | null): Place => {
    const others = request.checkouts.filter((each) => each.path !== path);
    return { ...request, checkouts: [...others, { path, base, rules }] };
  };
  const head = (await git.commitOf("HEAD")) ?? null;
  const base = request.base ? await requireCommit(git, request.base) : await commitAsGiven(git, startingAt(head), head);
  if (isNew) await git.run(["reset", "--quiet", base]);
  await prepare(git, base);
  if (url) await pointOriginAt(git, url);
  // What differs already, such as a folder with a `.gitignore` that ignores itself, is nobody's work.
  const setUp = request.base
    ? rules.setUp
    : await withScan(git, startingAt(base), async ({ start, files, setUp: known }) =>
        joinRecords(recordOf(differingPaths(start, files), files), known),
      );
  const branch = isNew ? undefined : await git.branch();
  return { base, branch, rules: { ...rules, setUp }, goModules: await goModulesOf(git, base) };
}

/** The folder's own settings count only at its first registration. After that the agent may have written them. */
async function rulesFor(git: Git, { checkouts, ignore = [] }: Request): Promise<DiffRules> {
  const earlier = checkouts.find(({ path }) => path === git.folder);
  const own = earlier ? (earlier.rules?.ignore ?? []) : patternsIn(textOf(await git.pathOf("info"), "exclude"));
  const patterns = asManyAsFit([...own, ...ignore], 2 * limits.ignoreBytes);
  return { ...(earlier ? earlier.rules : { autocrlf: await hasAutocrlf(git) }), ignore: patterns };
}

/** The setting is usually in the user's home, which was not uploaded. Then it shows in the files. */
async function hasAutocrlf(git: Git): Promise<boolean> {
  if (/^(true|input)$/i.test((await git.find(["config", "--local", "core.autocrlf"])) ?? "")) return true;
  return (await git.list(["ls-files", "-z", "--eol"])).some((line) => /^i\/lf +w\/crlf +attr\/ *\t/.test(line));
}

/** A commit that holds the folder as it is now. The repository's branch and index stay as they are. */
function commitAsGiven(git: Git, place: Place, head: string | null): Promise<string> {
  return withScan(git, { ...place, asGiven: true }, async (scan) => {
    if (head && !(await differsFrom(head, scan))) return head;
    const tree = await writeTree(scan, scan.files, head);
    const parents = head ? ["-p", head] : [];
    return git.run(["commit-tree", "--no-gpg-sign", ...parents, "-m", "Start from the folder as given", tree]);
  });
}

/** An uploaded repository's origin may be an ssh URL, or a path on another machine. */
async function pointOriginAt(git: Git, url: string): Promise<void> {
  const origin = await git.find(["config", "remote.origin.url"]);
  if (origin?.startsWith("https://") && repositoryUrlIfAny(origin) === url) return;
  await git.run(["remote", origin === undefined ? "add" : "set-url", "origin", `${url}.git`]);
}
