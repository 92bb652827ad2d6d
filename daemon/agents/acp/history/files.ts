import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { appendFile, mkdir, open, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { backup, DatabaseSync } from "node:sqlite";
import { JOURNAL, type JournalLine, journalLine } from "./journal.ts";

/** Where a CLI keeps its sessions. */
export interface History {
  /** Under its home. */
  readonly folder: string;
  /** SQL to run on each database that has been put back. */
  readonly onRestore?: string;
}

/** What the journal holds so far. */
interface Index {
  /** The hash of each file's blocks. */
  readonly hashes: Record<string, string[]>;
  /** How many bytes have been added since the last whole change. */
  readonly added: number;
}

const INDEX = "paddock/history-index.json";
const SCRATCH = "paddock/database-copy";
/** SQLite's usual page. */
const BLOCK_BYTES = 4096;
const SQLITE_MARK = "SQLite format 3\0";
/** Parts are added until they outweigh the files by this much. So the journal's size stays in step with theirs. */
const SLACK_BYTES = 1024 * 1024;

/** Adds to the journal what has changed in the CLI's files. */
export async function record(home: string, { folder }: History): Promise<void> {
  await mkdir(dirname(join(home, JOURNAL)), { recursive: true });
  const files = await readAll(join(home, folder), join(home, SCRATCH));
  const indexPath = join(home, INDEX);
  const index: Index | undefined = existsSync(indexPath) ? JSON.parse(await readFile(indexPath, "utf8")) : undefined;
  if (files.size === 0 && index) throw new Error("Its files were removed.");
  if (files.size === 0) return;

  const sizes = Object.fromEntries([...files].map(([file, content]) => [file, content.length]));
  const total = Object.values(sizes).reduce((sum, size) => sum + size, 0);
  const known = index && index.added <= total + SLACK_BYTES ? index : undefined;
  const kind = known ? "part" : "whole";
  const lines: JournalLine[] = [{ begin: kind, format: 1 }];
  const hashes: Index["hashes"] = {};
  for (const [file, content] of files) {
    hashes[file] = Array.from({ length: Math.ceil(content.length / BLOCK_BYTES) }, (_, number) => {
      const at = number * BLOCK_BYTES;
      const block = content.subarray(at, at + BLOCK_BYTES);
      const hash = createHash("sha256").update(block).digest("base64");
      if (known?.hashes[file]?.[number] !== hash) lines.push({ file, at, bytes: block.toString("latin1") });
      return hash;
    });
  }
  if (JSON.stringify(hashes) === JSON.stringify(index?.hashes)) return;
  const added = known ? known.added + lines.length * BLOCK_BYTES : 0;
  lines.push({ end: kind, sizes });
  // If this is cut short, the next change is a whole one.
  await rm(indexPath, { force: true });
  await appendFile(join(home, JOURNAL), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  await writeFile(indexPath, JSON.stringify({ hashes, added } satisfies Index));
}

async function readAll(folder: string, scratch: string): Promise<Map<string, Buffer>> {
  const entries = existsSync(folder) ? await readdir(folder, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const files = new Map<string, Buffer>();
  // A database's copy has what its log holds.
  for (const path of paths.filter((each) => !/-(wal|shm|journal)$/.test(each)).sort()) {
    const content = await readFile(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
    });
    if (content) files.set(relative(folder, path), isDatabase(content) ? await readDatabase(path, scratch) : content);
  }
  return files;
}

function isDatabase(content: Buffer): boolean {
  return content.toString("latin1", 0, SQLITE_MARK.length) === SQLITE_MARK;
}

/** As of one moment, although the CLI is writing to it. */
async function readDatabase(path: string, scratch: string): Promise<Buffer> {
  await rm(scratch, { force: true });
  using database = new DatabaseSync(path, { readOnly: true, timeout: 5000 });
  await backup(database, scratch, { rate: 2 ** 30 });
  return await readFile(scratch);
}

/** Puts back the files as the journal's last complete change left them. */
export async function restore(home: string, { folder, onRestore }: History): Promise<void> {
  const pathOf = (file: string): string => join(home, folder, file);
  let blocks: { file: string; at: number; bytes: string }[] = [];
  let sizes: Record<string, number> = {};
  for await (const text of createInterface(createReadStream(join(home, JOURNAL)))) {
    const line = journalLine.parse(JSON.parse(text));
    if ("begin" in line) blocks = [];
    else if ("file" in line) blocks.push(line);
    else {
      const byFile = Map.groupBy(blocks, ({ file }) => file);
      for (const file of Object.keys(sizes)) if (!Object.hasOwn(line.sizes, file)) await rm(pathOf(file));
      sizes = line.sizes;
      for (const [file, size] of Object.entries(sizes)) await patch(pathOf(file), size, byFile.get(file) ?? []);
    }
  }
  for (const path of Object.keys(sizes).map(pathOf)) {
    if (!onRestore || !isDatabase(await readFile(path))) continue;
    using database = new DatabaseSync(path);
    database.exec(onRestore);
  }
}

async function patch(path: string, size: number, blocks: readonly { at: number; bytes: string }[]): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await using file = await open(path, constants.O_RDWR | constants.O_CREAT);
  for (const { at, bytes } of blocks) await file.write(bytes, at, "latin1");
  await file.truncate(size);
}
