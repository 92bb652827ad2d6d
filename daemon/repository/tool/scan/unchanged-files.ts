import { createHash, createHmac, randomUUID } from "node:crypto";
import { lstatSync, readFileSync, renameSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { TEMPORARY } from "../git.ts";

/** A write in the same tick of the kernel's clock would leave a file's times as they are. */
const SETTLED_MS = 100;

/**
 * Remembers which files were found to be as a commit has them, so that the next diff need not read them. git's index
 * does the same, but the agent can write that. This list is signed with a key that only the daemon keeps, and goes by
 * each file's ctime, which only root can set back.
 */
export class UnchangedFiles {
  readonly #file: string;
  readonly #key: string | undefined;
  readonly #known: ReadonlySet<string>;
  readonly #found: string[] = [];
  readonly #settledBy = Date.now() - SETTLED_MS;
  #hasNews = false;

  /** The list holds only while `comparedWith` is the same. Without a key nothing is remembered. */
  constructor(folder: RawPath, comparedWith: string, key: string | undefined) {
    this.#file = join(TEMPORARY, `.paddock-unchanged-${createHash("sha256").update(folder).digest("hex")}`);
    this.#key = key && JSON.stringify([key, folder, comparedWith]);
    const isThere = this.#key && lstatSync(this.#file, { throwIfNoEntry: false })?.isFile();
    const stored = isThere ? readFileSync(this.#file, "latin1") : "";
    const list = stored.slice(stored.indexOf("\n") + 1);
    this.#known = new Set(stored.startsWith(`${this.#signature(list)}\n`) ? list.split("\0") : []);
  }

  has(path: RawPath, stats: Stats): boolean {
    const line = lineFor(path, stats);
    const isKnown = this.#known.has(line);
    if (isKnown) this.#found.push(line);
    return isKnown;
  }

  /** `stats` must be from before the file was read. */
  add(path: RawPath, stats: Stats): void {
    if (stats.ctimeMs > this.#settledBy) return;
    this.#found.push(lineFor(path, stats));
    this.#hasNews = true;
  }

  save(): void {
    if (!this.#key || !this.#hasNews) return;
    const list = this.#found.join("\0");
    const draft = `${this.#file}.${randomUUID()}`;
    writeFileSync(draft, `${this.#signature(list)}\n${list}`, "latin1");
    renameSync(draft, this.#file);
  }

  #signature(list: string): string {
    return createHmac("sha256", this.#key ?? "")
      .update(list, "latin1")
      .digest("hex");
  }
}

function lineFor(path: RawPath, { ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs} ${path}`;
}
