import { existsSync } from "node:fs";
import { join } from "node:path";
import { SUBFOLDERS_FAILED } from "../../../src/protocol/daemon/install.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { shellWord } from "../../../src/protocol/plain-text.ts";
import { type Folder, foldersOf } from "../../../src/toolchains/folders.ts";
import { gradleWrapper, usesPoetry } from "../../../src/toolchains/manifests.ts";
import { filesOnDisk } from "../../../src/toolchains/on-disk.ts";
import { inFolder, type Kind, type Project, projectsIn, REQUIREMENTS } from "../../../src/toolchains/projects.ts";
import { javaScriptSteps } from "./recipes/javascript.ts";
import { pythonSteps } from "./recipes/python.ts";

export const OTHER_LOCKFILES = ["pdm.lock", "Pipfile.lock", "composer.lock"];

const SAY_WHERE = `if [ -n "$failed_in" ]; then echo "The install failed in:$failed_in" >&2; exit ${SUBFOLDERS_FAILED}; fi`;

const STEPS: Record<Kind, (folder: Folder, all: readonly Folder[]) => string[]> = {
  javascript: javaScriptSteps,
  python: (folder) => pythonSteps(folder, isOnPath("poetry")),
  go: () => ["go mod download"],
  rust: () => ["cargo fetch"],
  // A module that depends on its sibling cannot be resolved before the build, which fetches whatever is missing.
  maven: () => ["mvn --batch-mode --no-transfer-progress --fail-never dependency:go-offline"],
  gradle: (folder) => [`${gradleWrapper(folder) ? "bash gradlew" : "gradle"} --no-daemon dependencies`],
  ruby: () => ["bundle install"],
};

/** A sandbox lacks one of these if its tool was left out, or if it carries no `conda` rule. */
const PROGRAMS: Record<Kind, string> = {
  javascript: "node",
  python: "python3",
  go: "go",
  rust: "cargo",
  maven: "mvn",
  gradle: "java",
  ruby: "bundle",
};

/** The commands that install the dependencies of each project in a checkout, or why there are none. */
export function chooseInstall(top: string): { command: string } | { nothingBecause: string } {
  const folders = foldersOf(filesOnDisk(top));
  const projects = projectsIn(folders);
  const installs = projects
    .filter((project) => isOnPath(programFor(project)))
    .map((project) => ({ ...project, steps: stepsFor(project, folders) }))
    .filter(({ steps }) => steps.length > 0);
  // A subfolder may be a relic that nobody has installed for years, so its failure stops no other install.
  const commands = installs.map(({ folder, steps }) => {
    const command = inFolder(folder, steps.join(" && "));
    return folder.parent ? `{ ${command} || failed_in+=${shellWord(` ${folder.path}`)}; }` : command;
  });

  // The `.venv` of the top folder is the one that is active, so it leads to the first that there is.
  const python = installs.find(({ kind }) => kind === "python")?.folder;
  if (python?.parent) commands.push(`(test -e .venv || ln -sfn -- ${shellWord(python.pathOf(".venv"))} .venv)`);
  if (installs.some(({ folder }) => folder.parent)) commands.push(SAY_WHERE);
  if (commands.length > 0) return { command: commands.join(" && ") };

  const missing = projects.map(programFor).find((program) => !isOnPath(program));
  if (missing) return { nothingBecause: `${missing} is not among the sandbox's tools` };
  const other = OTHER_LOCKFILES.find((name) => folders[0]?.has(name));
  return {
    nothingBecause: other
      ? `Paddock has no install command for ${other}`
      : "it has no lockfile or manifest that Paddock knows",
  };
}

function stepsFor({ kind, folder }: Project, all: readonly Folder[]): string[] {
  try {
    return STEPS[kind](folder, all);
  } catch (error) {
    if (!folder.parent || !(error instanceof PaddockError)) throw error;
    return [`echo ${shellWord(error.message)} >&2`, "false"];
  }
}

function programFor({ kind, folder }: Project): string {
  return kind === "python" && usesPoetry(folder) && !folder.has(...REQUIREMENTS) ? "poetry" : PROGRAMS[kind];
}

function isOnPath(program: string): boolean {
  return String(process.env.PATH)
    .split(":")
    .some((folder) => existsSync(join(folder, program)));
}
