import { limits } from "../../../src/protocol/limits/index.ts";
import type { Git } from "./git.ts";

const FILES = ["go.mod", "go.sum", "go.work", "go.work.sum"].map((name) => `:(glob)**/${name}`);
/** A module's path and the start of its version, which is how each of those files names one. */
const MODULE = '[[:alnum:]][[:alnum:]._~+/-]*"?[[:space:]]+v[0-9]';

/** The Go modules that a commit names anywhere in its tree, if there are any. */
export async function goModulesOf(git: Git, commit: string | undefined): Promise<string[] | undefined> {
  const plain = ["-h", "--only-matching", "--text", "--no-color", "--no-line-number", "--no-column"];
  const found = commit && (await git.find(["grep", ...plain, "-E", "-e", MODULE, commit, "--", ...FILES]));
  if (!found) return undefined;
  const paths = new Set(found.split("\n").map((match) => match.replace(/["\s].*/s, "")));
  return [...paths].filter(({ length }) => length <= limits.goModuleChars).slice(0, limits.goModules);
}
