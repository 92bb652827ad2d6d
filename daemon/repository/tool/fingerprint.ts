import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathText } from "../../../src/protocol/raw-path.ts";
import { TOP_FILES, textOf } from "./recipes.ts";
import { type Files, indexInfo } from "./snapshot/files.ts";

const SETTINGS = [".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "pnpm-workspace.yaml", "bunfig.toml", "uv.toml"];
const MANIFESTS = ["package.json", "pyproject.toml", "setup.py", "setup.cfg", "binding.gyp", ".python-version"];
const PATCHES_AND_PLUGINS = /\.patch$|^\.yarn\/(releases|plugins)\//;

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
export function fingerprint(folder: string, files: Files, command: string, isCustom: boolean): string {
  const python = spawnSync("python3", ["--version"], { encoding: "utf8" }).stdout;
  const hash = createHash("sha256").update(JSON.stringify([command, process.version, process.arch, python]));
  let usesOwnFiles = isCustom;

  const paths = Array.from(files.keys(), pathText);
  const found = paths.filter((path) => MANIFESTS.includes(basename(path)) || PATCHES_AND_PLUGINS.test(path));
  // The loop also reaches the names that it adds.
  const names = new Set([...TOP_FILES, ...SETTINGS, ...found.sort()]);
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
