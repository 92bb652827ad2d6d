import semver from "semver";
import type { DetectedEnvironment } from "../protocol/environment/environment.ts";
import { type Files, foldersOf } from "./folders.ts";
import { requirementsIn } from "./manifest-requirements.ts";
import { projectsIn } from "./projects.ts";
import type { Requirement } from "./requirement.ts";
import { pinsIn } from "./version-files.ts";
import { fits, LATEST, plainVersion, seriesOf, TOOLS, versionWithin } from "./versions.ts";

export interface Detected extends DetectedEnvironment {
  /** For each tool whose version cannot be read, what is wrong. */
  readonly unreadable: Record<string, string>;
  /** The tools that only a subfolder asks for, beside a project in the top folder. */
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
  const requirements = folders.flatMap((folder) => [...pinsIn(folder), ...requirementsIn(folder)]);
  // Beside a project at the top, a subfolder may be one that nobody uses, and so must break nothing.
  const hasMainProject = projectsIn(folders.slice(0, 1)).length > 0;
  const isIncidental = (file: string): boolean => hasMainProject && file.includes("/");
  const detected: Detected = { tools: {}, exact: {}, unreadable: {}, incidental: [], sources: {}, notes: [] };
  // The CLI runs on Node 20, which has no `Map.groupBy`.
  const byTool = new Map<string, Requirement[]>(requirements.map(({ tool }) => [tool, []]));
  for (const requirement of requirements) byTool.get(requirement.tool)?.push(requirement);
  for (const [tool, all] of byTool) {
    if (PACKAGE_MANAGERS.includes(tool)) continue;
    if (!TOOLS.has(tool)) {
      const way = "If conda-forge has it, name it under tools in paddock.json.";
      detected.notes.push(`${all[0]?.file} names ${quoted(tool)}, which Paddock does not install by itself. ${way}`);
      continue;
    }
    const isShared = all.some(({ file }) => !isIncidental(file));
    const counted = all.filter((requirement) => !isIncidental(requirement.file) || isHarmless(requirement, isShared));
    if (counted.length === 0) {
      detected.notes.push(`${all[0]?.file} names no version of ${tool} that can be read, and is passed over.`);
      continue;
    }
    const { version, file, pin = "" } = choose(tool, counted);
    if (version === undefined) {
      const way = `Correct it, or set tools.${tool} in paddock.json.`;
      detected.unreadable[tool] = `${file}: ${quoted(pin)} is no version of ${tool}. ${way}`;
      continue;
    }
    detected.notes.push(...all.flatMap((requirement) => notesIfUnmet(requirement, version, file)));
    if (`${TOOLS.get(tool)?.inImage}.`.startsWith(`${version}.`)) continue;
    detected.tools[tool] = seriesOf(tool, version);
    detected.sources[tool] = file;
    if (isIncidental(file)) detected.incidental.push(tool);
    if (version !== detected.tools[tool]) detected.exact[tool] = version;
  }
  return detected;
}

/** Whether a subfolder's requirement is safe to follow: it can be read, and takes no tool of the top folder's to an obsolete version. */
function isHarmless({ tool, pin, range }: Requirement, isShared: boolean): boolean {
  const ranges = range && semver.validRange(range) ? [range] : [];
  const version = pin === undefined ? (versionWithin(tool, ranges) ?? LATEST) : plainVersion(tool, pin);
  const { oldest = "0" } = TOOLS.get(tool) ?? {};
  return version !== undefined && (!isShared || fits(version, `>=${oldest}`));
}

/**
 * Picks the one version that serves the whole repository. That is the outermost pin, unless a range in a folder further
 * out forbids it. Otherwise it is the best version that the ranges allow.
 */
function choose(
  tool: string,
  requirements: readonly Requirement[],
): Omit<Requirement, "tool"> & { version: string | undefined } {
  const ranged = requirements.filter(({ range }) => range && semver.validRange(range));
  const pinned = requirements.find(({ pin }) => pin !== undefined);
  if (pinned?.pin !== undefined) {
    const version = plainVersion(tool, pinned.pin);
    const outer = new Set(requirements.slice(0, requirements.indexOf(pinned)));
    const isAllowed = (requirement: Requirement): boolean =>
      !version || !outer.has(requirement) || fits(version, String(requirement.range));
    if (ranged.every(isAllowed)) return { ...pinned, version };
  }
  const { inImage, usual = LATEST } = TOOLS.get(tool) ?? {};
  const version = versionWithin(tool, [...new Set(ranged.map(({ range }) => String(range)))]) ?? inImage ?? usual;
  return { version, file: String((ranged[0] ?? requirements[0])?.file) };
}

function notesIfUnmet({ tool, file, pin, range }: Requirement, version: string, winner: string): string[] {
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
