import { literalPattern } from "../../../../src/protocol/ignore-pattern.ts";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { type Files, named } from "./files.ts";
import type { Scratch } from "./scratch.ts";

/**
 * What installs and tools leave behind. It belongs in no diff, even if the repository forgot to ignore it. The
 * caches ignore themselves, but with a `.gitignore` that the starting commit lacks.
 */
const LEFTOVERS = [
  ".venv",
  "*.egg-info/",
  "__pycache__/",
  ".pytest_cache/",
  ".mypy_cache/",
  ".ruff_cache/",
  ".hypothesis/",
  ".tox/",
  ".nox/",
  ".pnp.*",
  "**/.yarn/install-state.gz",
  "**/.yarn/unplugged/",
  ".gradle/",
  ".paddock-install",
  "/.worktrees/",
];

/** Paddock's own patterns for a repository that tracks these paths. */
export function leftoverPatterns(tracked: readonly string[]): string[] {
  const tracks = (pattern: RegExp): boolean => tracked.some((path) => pattern.test(path));
  // Some repositories track such a folder, as vendored code or a fixture, and new files there are work.
  const anyPackages = tracks(/\/node_modules\//) ? "/node_modules/" : "node_modules/";
  return [...LEFTOVERS, ...(tracks(/^node_modules\//) ? [] : [anyPackages]), ...(tracks(/^venv\//) ? [] : ["/venv/"])];
}

/** The patterns of all a commit's `.gitignore` files, rewritten as one list for its top folder. */
export async function committedPatterns(scratch: Scratch, entries: Files): Promise<string[]> {
  // The last match wins, and so must the deepest file.
  const files = named(entries, ".gitignore").sort(([one], [other]) => one.length - other.length);
  return (await scratch.contents(files)).flatMap(([path, content]) => {
    const folder = path.slice(0, -".gitignore".length);
    return patternsIn(content.toString("latin1")).map((pattern) => (folder ? fromTop(folder, pattern) : pattern));
  });
}

export function patternsIn(text: string): string[] {
  const lines = text.replace(/^(\xEF\xBB\xBF|\uFEFF)/, "").split(/\r?\n/);
  return lines.filter((line) => !/^#|^!?\/? *$/.test(line));
}

function fromTop(folder: RawPath, line: string): string {
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  const isAnchored = pattern.replace(/\/? *$/, "").includes("/");
  return `${negation}${literalPattern(folder)}${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}
