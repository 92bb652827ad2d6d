import * as z from "zod";
import { messageOf, PaddockError } from "../../../../src/protocol/errors.ts";
import type { Folder } from "../../../../src/toolchains/folders.ts";
import { isWorkspaceOf, LOCKFILES } from "../../../../src/toolchains/projects.ts";

type Manager = keyof typeof LOCKFILES;
/** In the order in which they win, if `packageManager` does not say. */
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

const manifest = z.object({ packageManager: z.string().optional() });

export function javaScriptSteps(folder: Folder, all: readonly Folder[]): string[] {
  const isLocked = (manager: Manager): boolean => folder.has(...LOCKFILES[manager]);
  const { manager = MANAGERS.find(isLocked) ?? managerBySettings(folder, all), version } = declaredManager(folder);
  const locked = isLocked(manager);
  // Into the agent's home, so that the agent has the same program.
  const get = (spec: string): string => `npm install --global --force --no-audit --no-fund --loglevel=error ${spec}`;
  const lockVersion = (pattern: RegExp): string => pattern.exec(folder.text(String(LOCKFILES[manager][0])))?.[1] ?? "";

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
      const isModern = locked ? format !== "" : folder.has(".yarnrc.yml") || linksWorkspaces(folder, all);
      const yarn = version ?? (isModern ? (YARN_FOR_LOCKFILE[format] ?? "4") : "1");
      return /^1\b/.test(yarn)
        ? [get(`yarn@${yarn}`), `yarn install ${locked ? "--frozen-lockfile" : "--no-lockfile"} --non-interactive`]
        : [get(`@yarnpkg/cli-dist@${yarn}`), `yarn install ${locked ? "--immutable" : "--no-immutable"}`];
    }
  }
}

function managerBySettings(folder: Folder, all: readonly Folder[]): Manager {
  return (
    MANAGERS.find((manager) => folder.has(...SETTINGS[manager])) ?? (linksWorkspaces(folder, all) ? "yarn" : "npm")
  );
}

/** npm refuses a `workspace:` dependency. Of those that take it, Yarn is the one that reads `workspaces`. */
function linksWorkspaces(folder: Folder, all: readonly Folder[]): boolean {
  const members = all.filter((each) => each.ancestors().includes(folder) && isWorkspaceOf(folder, each));
  return [folder, ...members].some((each) => /:\s*"workspace:/.test(each.text("package.json")));
}

function declaredManager(folder: Folder): { manager?: Manager; version?: string | undefined } {
  let declared: string | undefined;
  try {
    declared = manifest.parse(JSON.parse(folder.text("package.json"))).packageManager;
  } catch (error) {
    throw new PaddockError("invalid_argument", `${folder.pathOf("package.json")} cannot be read (${messageOf(error)})`);
  }
  if (!declared) return {};
  const [, name, version] = /^(\w+)(?:@(\d[\w.-]*)(?:\+\S*)?)?$/.exec(declared.trim().toLowerCase()) ?? [];
  const manager = MANAGERS.find((each) => each === name);
  if (manager) return { manager, version };
  const known = `${MANAGERS.join(", ")}, with a version such as pnpm@10.4.1`;
  throw new PaddockError("unsupported", `packageManager in ${folder.pathOf("package.json")} is none of ${known}`);
}
