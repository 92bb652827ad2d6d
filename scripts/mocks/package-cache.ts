import { hash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { DAY_MS } from "../../src/protocol/limits/units.ts";
import { cacheDir } from "../local/paths.ts";
import { exclusively } from "../local/shell.ts";

/** Debian's signatures on its lists of updates expire after a week. */
const KEPT_MS = 3 * DAY_MS;

/** A folder that `fill` has filled, in this run or in an earlier one with the same `key`. */
export function cachedFolder(name: string, key: unknown, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const id = `${name}-${hash("sha256", JSON.stringify(key)).slice(0, 16)}`;
  const folder = join(cacheDir, "packages", id);
  return exclusively(id, async () => {
    const filledAt = statSync(join(folder, "complete"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - filledAt < KEPT_MS) return folder;
    await mkdir(folder, { recursive: true });
    await fill(folder);
    await writeFile(join(folder, "complete"), "");
    return folder;
  });
}

export function sendFile(response: ServerResponse, path: string | undefined): void {
  if (!path || !existsSync(path)) return void response.writeHead(404).end();
  createReadStream(path).pipe(response.writeHead(200, { "content-length": statSync(path).size }));
}
