import { existsSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../../src/protocol/plain-text.ts";
import { type Folder, foldersOf } from "../../../src/toolchains/folders.ts";
import { gradleWrapper, usesPoetry } from "../../../src/toolchains/manifests.ts";
import { filesOnDisk } from "../../../src/toolchains/on-disk.ts";
import { inFolder, type Kind, type Project, projectsIn } from "../../../src/toolchains/projects.ts";
import { javaScriptSteps } from "./recipes/javascript.ts";
import { pythonSteps } from "./recipes/python.ts";

export const OTHER_LOCKFILES = ["pdm.lock", "Pipfile.lock", "composer.lock"];

const SAY_WHERE = ' || { echo "The install failed in $PWD." >&2; false; }';

const STEPS: Record<Kind, (folder: Folder, all: readonly Folder[]) => string[]> = {
  javascript: javaScriptSteps,
  python: pythonSteps,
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
    .map((project) => ({ ...project, steps: STEPS[project.kind](project.folder, folders) }))
    .filter(({ steps }) => steps.length > 0);
  const commands = installs.map(({ folder, steps }) =>
    inFolder(folder, `${steps.join(" && ")}${folder.parent ? SAY_WHERE : ""}`),
  );

  // The `.venv` of the top folder is the one that is active, so it leads to the first that there is.
  const python = installs.find(({ kind }) => kind === "python")?.folder;
  if (python?.parent) commands.push(`(test -e .venv || ln -sfn -- ${shellWord(python.pathOf(".venv"))} .venv)`);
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

function programFor({ kind, folder }: Project): string {
  return kind === "python" && usesPoetry(folder) ? "poetry" : PROGRAMS[kind];
}

function isOnPath(program: string): boolean {
  return String(process.env.PATH)
    .split(":")
    .some((folder) => existsSync(join(folder, program)));
}
