import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { constants } from "node:os";
import { basename, join } from "node:path";
import { workPaths } from "../../../src/protocol/daemon/diff-rules.ts";
import { SUBFOLDERS_FAILED } from "../../../src/protocol/daemon/install.ts";
import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { foldersOf } from "../../../src/toolchains/folders.ts";
import { filesOnDisk } from "../../../src/toolchains/on-disk.ts";
import { repositoryAt } from "./checkouts.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { Git } from "./git.ts";
import { chooseInstall } from "./recipes.ts";
import { differingPaths } from "./scan/files.ts";
import { type Scan, withScan } from "./scan/scan.ts";
import { textOf } from "./text-of.ts";

// A finished install leaves one mark in the git folder, and one in each folder that it filled. So a
// `node_modules` that was deleted, or made again by something else, does not pass for that install.
const MARK = ".paddock-install";
const FILLED = ["node_modules", ".venv"];
/** What Yarn writes in place of `node_modules`. A file can hold no mark. */
const PLUG_AND_PLAY = ".pnp.cjs";

export async function planInstall(request: ToolRequests["planInstall"]): Promise<ToolReply<"planInstall">> {
  const git = repositoryAt(request);
  const choice = request.command ? { command: request.command } : chooseInstall(git.folder);
  if ("nothingBecause" in choice) return choice;
  const { command } = choice;
  const { fingerprint, work } = await withScan(git, request, async (scan) => ({
    fingerprint: fingerprintOf(git.folder, scan.files, command, request.command !== undefined),
    work: workIn(scan),
  }));

  const [finished, ...made] = textOf(await git.pathOf("."), MARK).split("\n");
  const isIntact = (name: string): boolean =>
    basename(name) === PLUG_AND_PLAY
      ? existsSync(join(git.folder, name))
      : textOf(join(git.folder, name), MARK) === fingerprint;
  const marked = finished === fingerprint && made.every(isIntact);
  // After a broken connection an install may be started while its first attempt still runs.
  const alone = ["flock", "--close", await git.pathOf(`${MARK}.lock`)];
  const argv = [...alone, process.execPath, String(process.argv[1]), "install", fingerprint, command];
  return { command, fingerprint, marked, argv, work };
}

export function noteSetUp(request: ToolRequests["noteSetUp"]): Promise<ToolReply<"noteSetUp">> {
  return withScan(repositoryAt(request), request, async (scan) => ({
    setUp: scan.setUp,
    work: workIn(scan),
  }));
}

function workIn({ start, files }: Scan): string[] | null {
  const paths = differingPaths(start, files);
  return workPaths.safeParse(paths).success ? paths : null;
}

/** Runs an install with this process's own output, and returns its exit code. */
export async function runInstall(folder: string, fingerprint: string, command: string): Promise<number> {
  const mark = await new Git(folder).pathOf(MARK);
  await rm(mark, { force: true });
  // With these options a script of several lines fails if any of them does.
  const shell = spawn("bash", ["-e", "-o", "pipefail", "-c", command], { cwd: folder, stdio: "inherit" });
  const [code, signal] = (await once(shell, "exit")) as [number | null, NodeJS.Signals];
  if (code !== 0 && code !== SUBFOLDERS_FAILED) return code ?? 128 + constants.signals[signal];

  const folders = foldersOf(filesOnDisk(folder));
  const made = (names: string[]): string[] =>
    folders.flatMap((each) => names.map((name) => each.pathOf(name))).filter((path) => existsSync(join(folder, path)));
  const filled = made(FILLED).filter((path) => statSync(join(folder, path)).isDirectory());
  for (const name of filled) await writeFile(join(folder, name, MARK), fingerprint);
  await writeFile(mark, [fingerprint, ...filled, ...made([PLUG_AND_PLAY])].join("\n"));
  return code;
}
