import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathText } from "../../../src/protocol/raw-path.ts";
import { PROJECT_FILES } from "../../../src/toolchains/projects.ts";
import { VERSION_FILES } from "../../../src/toolchains/version-files.ts";
import { OTHER_LOCKFILES } from "./recipes.ts";
import { type Files, indexInfo } from "./scan/files.ts";
import { textOf } from "./text-of.ts";

const SETTINGS = [".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "pnpm-workspace.yaml", "bunfig.toml", "uv.toml"];
const MANIFESTS = [...PROJECT_FILES, ...OTHER_LOCKFILES, ...VERSION_FILES, "setup.cfg", "binding.gyp", "go.sum"];
const INPUTS = new Set([...MANIFESTS, ...SETTINGS]);
const PATCHES_AND_PLUGINS = /\.(patch|gemspec|versions\.toml)$|(^|\/)\.yarn\/(releases|plugins)\//;

const INCLUDED_REQUIREMENTS = /^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)/gm;

/** What shows, in a file of this name, that the install runs or copies files that no list could name. */
const USES_OWN_FILES: [name: RegExp, content: RegExp][] = [
  [/^package\.json$/, /"((pre|post)?(install|prepare)|prepublish)"\s*:|"file:/],
  [/^(setup\.py|binding\.gyp)$/, /^/],
  [/^pyproject\.toml$/, /maturin|scikit.build|mesonpy|\.hooks\b|ext-modules|\bpath\s*=/],
  [/\.(txt|in)$/, /^\s*\.{0,2}\/|file:/m],
];

/**
 * A hash of all that decides what an install leaves: its command, its manifests and the runtimes.
 * If it may depend on any file, as a caller's own command or a `postinstall` script may, all count.
 */
export function fingerprintOf(folder: string, files: Files, command: string, isCustom: boolean): string {
  const runtimes = ["node", "python3", "ruby"].map(
    (name) => spawnSync(name, ["--version"], { encoding: "utf8" }).stdout,
  );
  const hash = createHash("sha256").update(JSON.stringify([command, process.arch, runtimes]));
  let usesOwnFiles = isCustom;

  const paths = Array.from(files.keys(), pathText);
  const found = paths.filter((path) => INPUTS.has(basename(path)) || PATCHES_AND_PLUGINS.test(path));
  // The loop also reaches the names that it adds.
  const names = new Set([...INPUTS, ...found.sort()]);
  for (const name of names) {
    const file = join(folder, name);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    hash.update(`\0${name}\0`).update(createHash("sha256").update(readFileSync(file)).digest());
    const text = textOf(folder, name);
    usesOwnFiles ||= USES_OWN_FILES.some(([kind, content]) => kind.test(basename(name)) && content.test(text));
    if (!/\.(txt|in)$/.test(name)) continue;
    for (const [, included = ""] of text.matchAll(INCLUDED_REQUIREMENTS)) names.add(join(dirname(name), included));
  }
  if (usesOwnFiles) hash.update(indexInfo(new Map([...files].sort(([one], [other]) => (one < other ? -1 : 1)))));
  return hash.digest("hex");
}
