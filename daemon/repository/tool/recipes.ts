import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf, PaddockError } from "../../../src/protocol/errors.ts";

/** In the order in which they win, if `packageManager` does not say. */
const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
type Manager = keyof typeof LOCKFILES;
const MANAGERS = Object.keys(LOCKFILES) as Manager[];
/** Files that only one manager reads. They decide if there is no lockfile. */
const SETTINGS: Record<Manager, string[]> = {
  pnpm: ["pnpm-workspace.yaml", ".pnpmfile.cjs"],
  yarn: [".yarnrc.yml", ".yarnrc"],
  bun: ["bunfig.toml"],
  npm: [],
};

const PNPM_FOR_LOCKFILE: Record<string, string> = { 5: "7", 6: "8" };
const YARN_FOR_LOCKFILE: Record<string, string> = { 4: "2", 5: "3", 6: "3" };
const REQUIREMENTS = ["requirements.txt", "requirements-dev.txt", "dev-requirements.txt"];
const OTHER_LOCKFILES = [
  "poetry.lock",
  "pdm.lock",
  "Pipfile.lock",
  "Cargo.lock",
  "go.sum",
  "Gemfile.lock",
  "composer.lock",
];

export const TOP_FILES = [...Object.values(LOCKFILES).flat(), "uv.lock", ...REQUIREMENTS, ...OTHER_LOCKFILES];

const manifest = z.object({ packageManager: z.string().optional() });
const patterns = z.array(z.string());
const workspaces = z.object({
  workspaces: patterns.or(z.object({ packages: patterns }).transform(({ packages }) => packages)),
});

/** The commands that install a folder's dependencies without changing a tracked file, or why there are none. */
export function chooseInstall(folder: string): { command: string } | { nothingBecause: string } {
  const steps = [...javaScriptSteps(folder), ...pythonSteps(folder)];
  if (steps.length > 0) return { command: steps.join(" && ") };
  const other = OTHER_LOCKFILES.find((name) => has(folder, name));
  return {
    nothingBecause: other
      ? `Paddock has no install command for ${other}`
      : "its top folder has no lockfile or manifest that Paddock knows",
  };
}

/** A file's text without its byte order mark, or none if there is no such file. */
export function textOf(folder: string, name: string): string {
  return has(folder, name) ? new TextDecoder().decode(readFileSync(join(folder, name))) : "";
}

function has(folder: string, name: string): boolean {
  return existsSync(join(folder, name));
}

function javaScriptSteps(folder: string): string[] {
  if (!has(folder, "package.json")) return [];
  const isLocked = (manager: Manager): boolean => LOCKFILES[manager].some((name) => has(folder, name));
  const { manager = MANAGERS.find(isLocked) ?? managerBySettings(folder), version } = declaredManager(folder);
  const locked = isLocked(manager);
  // Into the agent's home, so that the agent has the same program.
  const get = (spec: string): string => `npm install --global --force --no-audit --no-fund --loglevel=error ${spec}`;
  const lockVersion = (pattern: RegExp): string =>
    pattern.exec(textOf(folder, String(LOCKFILES[manager][0])))?.[1] ?? "";

  switch (manager) {
    case "npm": {
      const install = `npm ${locked ? "ci" : "install --no-package-lock"} --no-audit --no-fund`;
      return version ? [get(`npm@${version}`), "hash -r", install] : [install];
    }
    case "pnpm":
      return [
        get(`pnpm@${version ?? PNPM_FOR_LOCKFILE[lockVersion(/^lockfileVersion: ['"]?(\d+)/m)] ?? "10"}`),
        `pnpm install ${locked ? "--frozen-lockfile" : "--no-lockfile"} --config.confirmModulesPurge=false`,
      ];
    case "bun":
      return [get(`bun@${version ?? "1"}`), `bun install ${locked ? "--frozen-lockfile" : "--no-save"}`];
    case "yarn": {
      const format = lockVersion(/^__metadata:\s+version: (\d+)/m);
      const isModern = locked ? format !== "" : has(folder, ".yarnrc.yml") || linksWorkspaces(folder);
      const yarn = version ?? (isModern ? (YARN_FOR_LOCKFILE[format] ?? "4") : "1");
      return /^1\b/.test(yarn)
        ? [get(`yarn@${yarn}`), `yarn install ${locked ? "--frozen-lockfile" : "--no-lockfile"} --non-interactive`]
        : [get(`@yarnpkg/cli-dist@${yarn}`), `yarn install ${locked ? "--immutable" : "--no-immutable"}`];
    }
  }
}

function managerBySettings(folder: string): Manager {
  return (
    MANAGERS.find((manager) => SETTINGS[manager].some((name) => has(folder, name))) ??
    (linksWorkspaces(folder) ? "yarn" : "npm")
  );
}

/** npm refuses a `workspace:` dependency. Of those that take it, Yarn is the one that reads `workspaces`. */
function linksWorkspaces(folder: string): boolean {
  const listed = workspaces.safeParse(JSON.parse(textOf(folder, "package.json"))).data?.workspaces ?? [];
  const manifests = globSync(
    [".", ...listed].map((pattern) => `${pattern}/package.json`),
    { cwd: folder, exclude: ["**/node_modules"] },
  );
  return manifests.some((name) => /:\s*"workspace:/.test(textOf(folder, name)));
}

function declaredManager(folder: string): { manager?: Manager; version?: string | undefined } {
  let declared: string | undefined;
  try {
    declared = manifest.parse(JSON.parse(textOf(folder, "package.json"))).packageManager;
  } catch (error) {
    throw new PaddockError("invalid_argument", `package.json cannot be read (${messageOf(error)})`);
  }
  if (!declared) return {};
  const [, name, version] = /^(\w+)(?:@(\d[\w.-]*)(?:\+\S*)?)?$/.exec(declared.trim().toLowerCase()) ?? [];
  const manager = MANAGERS.find((each) => each === name);
  if (manager) return { manager, version };
  const known = `${MANAGERS.join(", ")}, with a version such as pnpm@10.4.1`;
  throw new PaddockError("unsupported", `packageManager in package.json is none of ${known}`);
}

function pythonSteps(folder: string): string[] {
  if (has(folder, "uv.lock")) {
    return [
      "python3 -m pip install --quiet --user --break-system-packages --no-warn-script-location uv",
      "uv sync --locked",
    ];
  }
  const requirements = REQUIREMENTS.filter((name) => has(folder, name)).map((name) => `-r ${name}`);
  const isProject = has(folder, "setup.py") || /^\[(project|build-system)\]/m.test(textOf(folder, "pyproject.toml"));
  // pip would pass over these tools' pins, and install versions that the project never chose.
  const isPinned = ["poetry.lock", "pdm.lock", "Pipfile.lock"].some((name) => has(folder, name));
  const wanted = requirements.join(" ") || (isProject && !isPinned ? "-e ." : "");
  return wanted ? ["python3 -m venv --clear .venv", `.venv/bin/pip install --disable-pip-version-check ${wanted}`] : [];
}
