import { accessSync, closeSync, constants, openSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { FileEntry } from "../../../src/protocol/api/files.ts";
import type { FileInput } from "../../../src/protocol/daemon/files.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { byteLength, type Page } from "../../../src/protocol/fields.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { describe } from "./entry.ts";
import { unless } from "./errors.ts";
import { O_PATH, Place, pathOfDescriptor } from "./place.ts";
import { spell } from "./spelling.ts";
import { identityOf, versionOf, wasSettled } from "./versions.ts";

// Names here hold a byte to a character, so that one that is not UTF-8 still sorts, and is found again.
const BYTES = "latin1";
const REMEMBERED_NAMES = 1_000_000;
/** A smaller folder is quick to read again. */
const WORTH_REMEMBERING = 200;

/** Where a listing has got to: the keys that lead to the last entry given, and when it began. */
interface Position {
  readonly after: readonly string[];
  readonly beganAt: number;
}

const sortedFolders = new LRUCache<string, { keys: string[]; readAt: number; version: string | undefined }>({
  maxSize: REMEMBERED_NAMES,
  // A folder that is larger than the whole cache is still kept, alone: it gains the most.
  sizeCalculation: ({ keys }) => Math.min(keys.length, REMEMBERED_NAMES),
});

export async function listFiles(input: FileInput<"listFiles">): Promise<Page<FileEntry>> {
  const from = input.cursor === undefined ? { after: [], beganAt: now() } : parseCursor(input.cursor);
  using place = new Place(input, "follow");
  const items: FileEntry[] = [];
  let last: readonly string[] = [];
  for await (const { entry, trail } of walk(place.folder(), place.path, from, input)) {
    if (items.length === input.limit) {
      return { items, cursor: `${from.beganAt}.${Buffer.from(last.join("/"), BYTES).toString("base64url")}` };
    }
    items.push(entry);
    last = trail;
  }
  return { items };
}

/** In microseconds, which tell a reading of a folder from a listing that began just after it. */
function now(): number {
  return Math.round((performance.timeOrigin + performance.now()) * 1000);
}

function parseCursor(cursor: string): Position {
  const [, beganAt, trail] = /^(\d{1,17})\.([\w-]+)$/.exec(cursor) ?? [];
  if (!trail) throw new PaddockError("invalid_argument", "cursor: is not one that this list gave out.");
  return { beganAt: Number(beganAt), after: Buffer.from(trail, "base64url").toString(BYTES).split("/") };
}

/** Each entry comes before what is in it. One that vanishes on the way is left out. */
async function* walk(
  folder: string,
  folderPath: string,
  { after: [resumed = "", ...deeper], beganAt }: Position,
  options: Pick<FileInput<"listFiles">, "recursive" | "exclude" | "foldersFirst">,
): AsyncGenerator<{ entry: FileEntry; trail: string[] }> {
  const keys = await sortedKeys(folder, beganAt, options.foldersFirst);
  for (let index = firstAtLeast(keys, resumed); index < keys.length; index++) {
    const key = String(keys[index]);
    const name = options.foldersFirst ? key.slice(1) : key;
    const at = Buffer.from(`${folder}/${name}`, BYTES);
    const path = `${folderPath}/${spell(Buffer.from(name, BYTES))}`;
    if (byteLength(path) > limits.pathBytes) {
      throw new PaddockError("too_large", `${folderPath} holds a path over the limit of ${limits.pathBytes} bytes.`);
    }
    const entry = unless(["ENOENT"], () => describe({ entry: at, path }));
    if (!entry) continue;
    const descend = options.recursive && entry.type === "directory" && !options.exclude.includes(entry.name);
    const fd = descend ? enter(at) : undefined;
    try {
      if (descend && fd === undefined) entry.unreadable = true;
      if (key !== resumed) yield { entry, trail: [key] };
      if (fd === undefined) continue;
      const inside = walk(pathOfDescriptor(fd), path, { after: key === resumed ? deeper : [], beganAt }, options);
      for await (const found of inside) yield { entry: found.entry, trail: [key, ...found.trail] };
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}

function enter(folder: Buffer): number | undefined {
  return unless(["EACCES", "ENOENT", "ENOTDIR"], () => {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return openSync(folder, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  });
}

/**
 * The kernel gives a folder only whole and unsorted. It is read once, and later pages cost only themselves.
 * A key is a name, and with `foldersFirst` a digit before it.
 */
async function sortedKeys(folder: string, beganAt: number, foldersFirst: boolean): Promise<string[]> {
  const readAt = now();
  const stats = statSync(folder, { bigint: true });
  const version = wasSettled(stats, Date.now()) ? versionOf(stats) : undefined;
  const listing = `${identityOf(stats)} ${foldersFirst}`;
  const known = sortedFolders.get(listing);
  if (known && (known.readAt >= beganAt || known.version === versionOf(stats))) return known.keys;
  const keys = foldersFirst
    ? (await readdir(folder, { encoding: BYTES, withFileTypes: true })).map(
        (each) => `${each.isDirectory() ? 0 : 1}${each.name}`,
      )
    : await readdir(folder, BYTES);
  keys.sort();
  if (keys.length >= WORTH_REMEMBERING) sortedFolders.set(listing, { keys, readAt, version });
  return keys;
}

function firstAtLeast(sorted: readonly string[], name: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (String(sorted[middle]) < name) low = middle + 1;
    else high = middle;
  }
  return low;
}
