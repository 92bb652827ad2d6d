import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import ignore from "ignore";
import { git, type PlaceInRepository } from "./git.ts";

/**
 * The ignore rules that hold in a folder but are written outside it: in `.git/info/exclude`, and in the `.gitignore` files
 * above it. They are rewritten to be relative to the folder, and a later one overrides an earlier one.
 */
export async function outerIgnoreRules({ top, prefix }: PlaceInRepository): Promise<string[]> {
  const folders = prefix.split("/").slice(0, -1);
  const files = [
    { file: resolve(top, await git(top, ["rev-parse", "--git-path", "info/exclude"])), below: folders },
    ...folders.map((_, depth) => ({
      file: join(top, ...folders.slice(0, depth), ".gitignore"),
      below: folders.slice(depth),
    })),
  ];
  return files.flatMap(({ file, below }) => rulesIn(file).flatMap((rule) => movedDown(rule, below)));
}

function rulesIn(file: string): string[] {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  return new TextDecoder()
    .decode(readFileSync(file))
    .split(/\r?\n/)
    .map((line) => line.replace(/(?<!\\) +$/, ""))
    .filter((line) => line !== "" && !line.startsWith("#"));
}

/** The rules that mean the same within `folders`, the way down from the file that has this rule. */
function movedDown(rule: string, folders: string[]): string[] {
  const [, negation, pattern = "", slash] = /^(!?)(.*?)(\/?)$/s.exec(rule) ?? [];
  // Without a slash before its end, a pattern matches at any depth.
  if (!pattern.includes("/")) return [rule];
  const rests = restsOf(pattern.replace(/^\//, "").split("/"), folders);
  return [...new Set(rests.map((parts) => `${negation}/${parts.join("/")}${slash}`))];
}

/** What is left of a pattern's parts, for each way in which its first ones can match `folders`. */
function restsOf(parts: string[], folders: string[]): string[][] {
  const [part, ...laterParts] = parts;
  const [folder, ...laterFolders] = folders;
  if (part === undefined) return [];
  if (folder === undefined) return [parts];
  if (part === "**") return [...restsOf(laterParts, folders), ...restsOf(parts, laterFolders)];
  const matches = ignore({ ignorecase: false, allowRelativePaths: true }).add(`/${part}`).ignores(folder);
  return matches ? restsOf(laterParts, laterFolders) : [];
}
