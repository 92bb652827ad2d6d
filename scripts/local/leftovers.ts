import { existsSync, statSync } from "node:fs";
import { glob } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { engineAgrees } from "./docker.ts";
import { type Engine, listed } from "./engine.ts";
import { exclusively, SetupError } from "./shell.ts";

const REMOVAL_ATTEMPTS = 50;
const SQLITE_PAGE_BYTES = 4096;

/** A state folder's containers and their sidecars, by name. Each is named after its object, and so is that object's database. */
async function containersOf(engine: Engine, stateDir: string): Promise<{ name: string; database: string }[]> {
  const paths = await Array.fromAsync(glob("data/v3/do/*/*.sqlite", { cwd: stateDir }));
  const databases = new Map(paths.map((path) => [basename(path, ".sqlite"), join(stateDir, path)]));
  const names = await listed(engine, "ps", "--all", "--filter=name=workerd-", "--format={{.Names}}");
  return names.flatMap((name) => {
    const database = databases.get(String(/[0-9a-f]{64}/.exec(name)));
    return database ? [{ name, database }] : [];
  });
}

/** One at a time, across all Paddocks on this machine: Docker 20.10 can deadlock when it removes several at once. */
function removeContainer(engine: Engine, name: string): Promise<string> {
  return exclusively("removal", () => engine.docker("rm", "--force", name));
}

/** Even once a sandbox is deleted, workerd keeps its sidecar for hours, and for good a container that had died. */
export async function removeDeletedContainers(engine: Engine, stateDir: string): Promise<void> {
  const isEmptied = (database: string): boolean =>
    !existsSync(`${database}-wal`) && statSync(database).size <= SQLITE_PAGE_BYTES;
  const containers = await containersOf(engine, stateDir);
  const deleted = containers.filter(({ name, database }) => name.includes("-Sandbox-") && isEmptied(database));
  for (const { name } of deleted) await removeContainer(engine, name);
}

/** Removes all of a state folder's containers, which wrangler does not always do. */
export async function removeContainers(engine: Engine, stateDir: string): Promise<void> {
  for (let attempt = 1; attempt <= REMOVAL_ATTEMPTS; attempt++) {
    const ours = (await containersOf(engine, stateDir)).map(({ name }) => name);
    if (ours.length === 0) return;
    // It fails for one that wrangler is already removing, so the next listing is the judge.
    for (const name of ours) if (!(await engineAgrees(removeContainer(engine, name)))) await delay(200);
  }
  throw new SetupError(`Some containers of ${stateDir} could not be removed. See \`docker ps --all\`.`);
}

/** The images of a state folder: its snapshots, and the tags that wrangler gives its images at each start. */
export async function imagesOf(engine: Engine, label: string): Promise<string[]> {
  const names = await listed(engine, "images", `--filter=label=${label}`, "--format={{.Repository}}:{{.Tag}}");
  return names.filter((name) => !name.startsWith("<none>"));
}

export function isSnapshot(image: string): boolean {
  return image.startsWith("workerd-container-snap-");
}

/** Removes what it can. The engine refuses an image that a container still runs on, and that waits for next time. */
export async function removeImages(engine: Engine, images: string[]): Promise<void> {
  if (images.length > 0) await engineAgrees(engine.docker("rmi", ...images));
}
