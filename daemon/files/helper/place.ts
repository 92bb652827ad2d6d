import { type BigIntStats, closeSync, constants, fstatSync, mkdirSync, openSync, readlinkSync } from "node:fs";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { pathError, unless } from "./errors.ts";
import { bytesOfPath, spell } from "./spelling.ts";

/** Linux's flag for holding on to a file without opening it. Node does not name it. */
export const O_PATH = 0o10000000;

/** A path to whatever a descriptor holds. It stands in for `openat`, here and in child processes. */
export function pathOfDescriptor(fd: number): string {
  return `/proc/${process.pid}/fd/${fd}`;
}

interface Step {
  readonly name: string;
  /** Absent where nothing has this name. */
  held?: { readonly fd: number; readonly stats: BigIntStats } | undefined;
}

/**
 * A path inside a root. It is resolved a name at a time, each looked up in the descriptor of the folder
 * before, and the kernel follows no symlink. So one that is swapped in later cannot lead anywhere else.
 */
export class Place implements Disposable {
  readonly #root: readonly string[];
  readonly #trail: Step[] = [];

  /** `last` says what to do if the path itself names a symlink. Those on the way are always followed. */
  constructor({ root, path }: { root: string; path: string }, last: "follow" | "keep") {
    if (path === "" || path.includes("\0") || !path.isWellFormed()) {
      throw new PaddockError("invalid_path", "A path must be well-formed text, not empty and with no NUL character.");
    }
    this.#root = namesIn(root);
    try {
      if (!this.#walk(path.startsWith("/") ? path : `${root}/${path}`, last)) {
        throw new PaddockError("path_escape", `${path} leads outside ${root}, by its name or through a symlink.`);
      }
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** Absolute, with no symlink on the way. */
  get path(): string {
    return `/${this.#trail.map(({ name }) => name).join("/")}`;
  }

  get isRoot(): boolean {
    return this.#trail.length === this.#root.length;
  }

  /** As they were when it was resolved. Absent if nothing is there. */
  get stats(): BigIntStats | undefined {
    return this.#trail.at(-1)?.held?.stats;
  }

  /** Its name in its folder, for calls that follow no last symlink: rename, link, unlink, mkdir and lstat. */
  get entry(): Buffer {
    return this.#entryAt(this.#trail.length - 1);
  }

  /** The deepest folder above it that exists. */
  get nearestFolder(): string {
    return this.#heldAt(this.#trail.slice(0, -1).findLastIndex(({ held }) => held));
  }

  /** The very folder that was found. */
  folder(): string {
    if (this.stats && !this.stats.isDirectory()) throw pathError("ENOTDIR", this.path);
    return this.#heldAt(this.#trail.length - 1);
  }

  /** The very file that was found. Never a pipe, which could block for ever. */
  file(): string {
    if (this.stats?.isDirectory()) throw pathError("EISDIR", this.path);
    if (this.stats?.isFile() === false) throw new PaddockError("unsupported", `${this.path} is not a regular file.`);
    return this.#heldAt(this.#trail.length - 1);
  }

  makeParents(): void {
    this.#makeFolders(this.#trail.length - 1);
  }

  makeFolder(): void {
    this.#makeFolders(this.#trail.length);
  }

  [Symbol.dispose](): void {
    this.#backTo(0);
  }

  /** False as soon as it would step outside the root, so nothing is learnt of what is there. */
  #walk(absolute: string, last: "follow" | "keep"): boolean {
    const ahead = namesIn(absolute);
    for (let hops = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      const depth = this.#trail.length;
      if (this.stats && !this.stats.isDirectory()) throw pathError("ENOTDIR", this.path);
      if (name === "..") {
        this.#backTo(Math.max(depth - 1, 0));
        continue;
      }
      const towardsRoot = depth < this.#root.length;
      if (towardsRoot && name !== this.#root[depth]) return false;
      const mayExist = depth === 0 || this.stats !== undefined;
      const step: Step = { name };
      this.#trail.push(step);
      if (mayExist) step.held = hold(this.entry);
      if (!step.held?.stats.isSymbolicLink()) continue;
      if (towardsRoot) return false;
      if (ahead.length === 0 && last === "keep") break;
      if (++hops > limits.symlinkHops) {
        const message = `${absolute} passes through more than ${limits.symlinkHops} symlinks. They may form a loop.`;
        throw new PaddockError("invalid_path", message);
      }
      const target = spell(readlinkSync(this.entry, "buffer"));
      this.#backTo(target.startsWith("/") ? 0 : depth);
      ahead.unshift(...namesIn(target));
    }
    return this.#trail.length >= this.#root.length;
  }

  #makeFolders(count: number): void {
    for (const [index, step] of this.#trail.slice(0, count).entries()) {
      if (!step.held) unless(["EEXIST"], () => mkdirSync(this.#entryAt(index)));
      step.held ??= hold(this.#entryAt(index));
      if (!step.held?.stats.isDirectory()) throw pathError("ENOTDIR", this.path);
    }
  }

  #heldAt(index: number): string {
    const held = this.#trail[index]?.held;
    if (!held) throw pathError("ENOENT", this.path);
    return pathOfDescriptor(held.fd);
  }

  #entryAt(index: number): Buffer {
    return bytesOfPath(`${index === 0 ? "" : this.#heldAt(index - 1)}/${this.#trail[index]?.name}`);
  }

  #backTo(depth: number): void {
    for (const { held } of this.#trail.splice(depth)) if (held) closeSync(held.fd);
  }
}

export function namesIn(path: string): string[] {
  return path.split("/").filter((name) => name !== "" && name !== ".");
}

function hold(entry: Buffer): Step["held"] {
  const fd = unless(["ENOENT"], () => openSync(entry, O_PATH | constants.O_NOFOLLOW));
  return fd === undefined ? undefined : { fd, stats: fstatSync(fd, { bigint: true }) };
}
