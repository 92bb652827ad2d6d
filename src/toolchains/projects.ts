import { limits } from "../protocol/limits/index.ts";
import { shellWord } from "../protocol/plain-text.ts";
import type { Folder } from "./folders.ts";
import { packageJson } from "./manifests.ts";

export const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
export const REQUIREMENTS = [
  ...["requirements.txt", "requirements-dev.txt", "dev-requirements.txt"],
  ...["requirements-test.txt", "test-requirements.txt"],
];
export const GRADLE_BUILDS = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

/** A folder with one of `manifests` holds a project. Inside another of its kind, it also needs one of `locks`. */
const KINDS = {
  javascript: { manifests: ["package.json"], locks: Object.values(LOCKFILES).flat() },
  python: { manifests: ["pyproject.toml", "setup.py", "uv.lock", ...REQUIREMENTS], locks: ["uv.lock", "poetry.lock"] },
  go: { manifests: ["go.mod"], locks: ["go.mod"] },
  rust: { manifests: ["Cargo.toml"], locks: ["Cargo.lock"] },
  maven: { manifests: ["pom.xml"], locks: [] },
  gradle: { manifests: GRADLE_BUILDS, locks: [] },
  ruby: { manifests: ["Gemfile"], locks: ["Gemfile.lock"] },
} satisfies Record<string, { manifests: string[]; locks: string[] }>;

export type Kind = keyof typeof KINDS;

/** The names of the files that make a project, or pin its dependencies. */
export const PROJECT_FILES = Object.values(KINDS).flatMap(({ manifests, locks }) => [...manifests, ...locks]);

export interface Project {
  readonly kind: Kind;
  readonly folder: Folder;
}

/** What has dependencies of its own to install, outermost first. */
export function projectsIn(folders: readonly Folder[]): Project[] {
  const kinds = Object.keys(KINDS) as Kind[];
  const projects = folders.flatMap((folder) => kinds.map((kind) => ({ kind, folder })).filter(needsOwnInstall));
  return projects.slice(0, limits.projects);
}

function needsOwnInstall({ kind, folder }: Project): boolean {
  if (!holds(folder, kind)) return false;
  const outer = folder.ancestors().filter((each) => holds(each, kind));
  if (outer.length === 0) return true;
  const isMember = kind === "javascript" && outer.some((each) => isWorkspaceOf(each, folder));
  return folder.has(...KINDS[kind].locks) && !isMember;
}

function holds(folder: Folder, kind: Kind): boolean {
  // A pyproject.toml may hold only a linter's settings.
  if (kind === "python" && !folder.has("setup.py", "uv.lock", ...REQUIREMENTS)) {
    return /^\[(project|build-system|tool\.poetry)[\].]/m.test(folder.text("pyproject.toml"));
  }
  return folder.has(...KINDS[kind].manifests);
}

/** The patterns of the folders that a JavaScript project installs along with itself. */
function workspacesOf(folder: Folder): string[] {
  const listed = packageJson(folder, "workspaces", "packages") ?? packageJson(folder, "workspaces");
  const forPnpm = folder.text("pnpm-workspace.yaml").matchAll(/^ *- *["']?([^"'#\s]+)/gm);
  return [...(Array.isArray(listed) ? listed.map(String) : []), ...Array.from(forPnpm, ([, pattern = ""]) => pattern)];
}

export function isWorkspaceOf(outer: Folder, inner: Folder): boolean {
  const parts = inner.path.slice(outer.pathOf("").length).split("/");
  return workspacesOf(outer).some((pattern) => {
    const wanted = pattern.split("/").filter((part) => part !== "" && part !== ".");
    const isDeep = wanted.includes("**");
    const fits = (part: string, at: number): boolean => part.includes("*") || part === parts[at];
    return (isDeep || wanted.length === parts.length) && wanted.every(fits);
  });
}

/** A command for bash in the top folder that runs `command` in this one. */
export function inFolder(folder: Folder, command: string): string {
  return folder.parent ? `(cd ${shellWord(`./${folder.path}`)} && ${command})` : command;
}
