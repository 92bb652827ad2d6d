import type { Buffer } from "node:buffer";
import { createHash } from "node:crypto";

interface GitObject {
  readonly type: string;
  readonly content: Buffer;
}

export interface TreeEntry {
  readonly id: string;
  readonly mode: number;
}

/**
 * Git objects that a container has handed over. Each is filed under the hash of its own bytes, which is how git
 * names it. So a container can withhold an object, but cannot pass one off as another.
 */
export class GitObjects {
  readonly #objects = new Map<string, GitObject>();
  readonly #idBytes: number;

  /** `batch` is the output of `git cat-file --batch`. Reading stops where it is anything else. */
  constructor(batch: Buffer, algorithm: "sha1" | "sha256") {
    this.#idBytes = algorithm === "sha1" ? 20 : 32;
    for (let at = 0; at < batch.length; ) {
      const [header, type, size] = /^\w+ (commit|tag|tree) (\d+)\n/.exec(batch.toString("latin1", at, at + 100)) ?? [];
      if (!header || !type) break;
      const content = batch.subarray(at + header.length, at + header.length + Number(size));
      const id = createHash(algorithm).update(`${type} ${content.length}\0`).update(content).digest("hex");
      this.#objects.set(id, { type, content });
      at += header.length + content.length + 1;
    }
  }

  /** Whether the objects here show that `ancestor` is one of `tips`, or is in the history of one. */
  leadTo(tips: Iterable<string>, ancestor: string): boolean {
    const reached = new Set(tips);
    for (const id of reached) for (const parent of this.#links(id).parents) reached.add(parent);
    return reached.has(ancestor);
  }

  /** The top tree of a commit, or of the commit that a tag points at. */
  treeOf(id: string): string | undefined {
    for (let next: string | undefined = id; next !== undefined; ) {
      const { tree, parents } = this.#links(next);
      if (tree) return tree;
      next = parents[0];
    }
    return undefined;
  }

  /** A tree's entries by name, in Latin-1 so that no two names read alike. Undefined if it is missing or malformed. */
  entriesOf(id: string): Map<string, TreeEntry> | undefined {
    const { type, content } = this.#objects.get(id) ?? {};
    if (type !== "tree" || !content) return undefined;
    const entries = new Map<string, TreeEntry>();
    for (let at = 0; at < content.length; ) {
      const end = content.indexOf(0, at);
      const [, mode, name] = /^([0-7]{1,6}) ([^/]+)$/.exec(content.toString("latin1", at, Math.max(at, end))) ?? [];
      if (!mode || !name || entries.has(name)) return undefined;
      at = end + 1 + this.#idBytes;
      entries.set(name, { mode: Number.parseInt(mode, 8), id: content.toString("hex", end + 1, at) });
    }
    return entries;
  }

  /** Reads only the lines that git itself follows: a `parent` further down is mere text. */
  #links(id: string): { tree?: string | undefined; parents: string[] } {
    const { type, content } = this.#objects.get(id) ?? {};
    const text = content?.toString("latin1") ?? "";
    if (type === "tag") return { parents: /^object (\w+)\n/.exec(text)?.slice(1) ?? [] };
    const [, tree, parents = ""] = (type === "commit" && /^tree (\w+)\n((?:parent \w+\n)*)/.exec(text)) || [];
    return { tree, parents: parents.match(/(?<=parent )\w+/g) ?? [] };
  }
}
