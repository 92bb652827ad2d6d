import semver from "semver";
import type { DetectedEnvironment } from "../protocol/environment/environment.ts";
import { type Files, foldersOf } from "./folders.ts";
import { needsOf } from "./manifest-wishes.ts";
import { projectsIn } from "./projects.ts";
import { pinsIn } from "./version-files.ts";
import { fits, LATEST, plainVersion, seriesOf, TOOLS, versionWithin } from "./versions.ts";
import type { Wish } from "./wish.ts";

export interface Detected extends DetectedEnvironment {
  readonly unreadable: Record<string, string>;
  readonly incidental: string[];
  /** The file that asked for each tool. */
  readonly sources: Record<string, string>;
  /** What a file asks for and does not get. */
  readonly notes: string[];
}

/** Each project's install fetches these itself. */
const PACKAGE_MANAGERS = ["npm", "pnpm", "yarn", "bun", "bundler"];
const QUOTED_CHARS = 60;

/** The tools that a repository's own files ask for, each as a series such as `22`. None if the image's own will do. */
export function detect(files: Files): Detected {
  const folders = foldersOf(files);
  const wishes = folders.flatMap((folder) => [...pinsIn(folder), ...needsOf(folder)]);
  // Beside a project at the top, a subfolder may be one that nobody uses, and so must break nothing.
  const hasMainProject = projectsIn(folders.slice(0, 1)).length > 0;
  const isIncidental = (file: string): boolean => hasMainProject && file.includes("/");
  const detected: Detected = { tools: {}, exact: {}, unreadable: {}, incidental: [], sources: {}, notes: [] };
  // The CLI runs on Node 20, which has no `Map.groupBy`.
  const byTool = new Map<string, Wish[]>(wishes.map(({ tool }) => [tool, []]));
  for (const wish of wishes) byTool.get(wish.tool)?.push(wish);
  for (const [tool, all] of byTool) {
    if (PACKAGE_MANAGERS.includes(tool)) continue;
    if (!TOOLS.has(tool)) {
      const way = "If conda-forge has it, name it under tools in paddock.json.";
      detected.notes.push(`${all[0]?.file} names ${quoted(tool)}, which Paddock does not install by itself. ${way}`);
      continue;
    }
    const isShared = all.some(({ file }) => !isIncidental(file));
    const heeded = all.filter((wish) => !isIncidental(wish.file) || isHarmless(wish, isShared));
    if (heeded.length === 0) {
      detected.notes.push(`${all[0]?.file} names no version of ${tool} that can be read, and is passed over.`);
      continue;
    }
    const { version, file, pin = "" } = choose(tool, heeded);
    if (version === undefined) {
      const way = `Correct it, or set tools.${tool} in paddock.json.`;
      detected.unreadable[tool] = `${file}: ${quoted(pin)} is no version of ${tool}. ${way}`;
      continue;
    }
    detected.notes.push(...all.flatMap((wish) => unmet(wish, version, file)));
    if (`${TOOLS.get(tool)?.inImage}.`.startsWith(`${version}.`)) continue;
    detected.tools[tool] = seriesOf(tool, version);
    detected.sources[tool] = file;
    if (isIncidental(file)) detected.incidental.push(tool);
    if (version !== detected.tools[tool]) detected.exact[tool] = version;
  }
  return detected;
}

/** Whether its pin can be read, and it leaves a tool that the top folder shares at a version that is still in use. */
function isHarmless({ tool, pin, range }: Wish, isShared: boolean): boolean {
  const ranges = range && semver.validRange(range) ? [range] : [];
  const version = pin === undefined ? (versionWithin(tool, ranges) ?? LATEST) : plainVersion(tool, pin);
  const { oldest = "0" } = TOOLS.get(tool) ?? {};
  return version !== undefined && (!isShared || fits(version, `>=${oldest}`));
}

/** One version serves the whole repository: the outermost pin, unless a range further out forbids it, or else the best that the ranges allow. */
function choose(tool: string, wishes: readonly Wish[]): Omit<Wish, "tool"> & { version: string | undefined } {
  const ranged = wishes.filter(({ range }) => range && semver.validRange(range));
  const pinned = wishes.find(({ pin }) => pin !== undefined);
  if (pinned?.pin !== undefined) {
    const version = plainVersion(tool, pinned.pin);
    const outer = new Set(wishes.slice(0, wishes.indexOf(pinned)));
    const isAllowed = (wish: Wish): boolean => !version || !outer.has(wish) || fits(version, String(wish.range));
    if (ranged.every(isAllowed)) return { ...pinned, version };
  }
  const { inImage, usual = LATEST } = TOOLS.get(tool) ?? {};
  const version = versionWithin(tool, [...new Set(ranged.map(({ range }) => String(range)))]) ?? inImage ?? usual;
  return { version, file: String((ranged[0] ?? wishes[0])?.file) };
}

function unmet({ tool, file, pin, range }: Wish, version: string, winner: string): string[] {
  if (tool === "rust" && /^(nightly|beta)/.test(pin ?? "")) {
    const way = "RUSTC_BOOTSTRAP=1 under env in paddock.json lets it use unstable features.";
    return [`${file} asks for Rust ${quoted(String(pin))}, and gets the newest stable release. ${way}`];
  }
  const wanted = pin === undefined ? range : seriesOf(tool, plainVersion(tool, pin) ?? "");
  if (!wanted || !semver.validRange(wanted) || fits(version, wanted)) return [];
  return [`${file} asks for ${tool} ${quoted(wanted)}, and gets ${version} because of ${winner}.`];
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, QUOTED_CHARS));
}
