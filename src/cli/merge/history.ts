import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { saveState, stateFolderOf } from "../local-state.ts";

/** A checkout's changes at one moment, as two patch files. */
export interface PatchPair {
  /** Creates the files that `patch` changes, as they were before it. */
  readonly originals: string;
  readonly patch: string;
}

interface Delivered extends PatchPair {
  /** Whether it went to the destination of this name. */
  wentTo(destination: string): boolean;
}

const hash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);
const filesIn = (folder: string): PatchPair => ({ originals: join(folder, "originals"), patch: join(folder, "patch") });

/** What this computer has applied and pushed from one checkout of a task or a sandbox, so that the next time brings only what is new. */
export class DeliveryHistory {
  readonly #folder: string;

  constructor(id: string, checkout: string) {
    this.#folder = join(stateFolderOf(id), hash(checkout));
  }

  /** Oldest first. */
  async list(): Promise<Delivered[]> {
    const names = existsSync(this.#folder) ? await readdir(this.#folder) : [];
    return names
      .filter((name) => /^\d+-\w+$/.test(name))
      .sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10))
      .map((name) => ({ ...filesIn(join(this.#folder, name)), wentTo: (to) => name.endsWith(`-${hash(to)}`) }));
  }

  async add({ originals, patch }: PatchPair, destination: string): Promise<void> {
    const folder = join(this.#folder, `${(await this.list()).length + 1}-${hash(destination)}`);
    const partial = `${folder}.partial`;
    await saveState(partial, async () => {
      await copyFile(originals, filesIn(partial).originals);
      await copyFile(patch, filesIn(partial).patch);
      await rename(partial, folder);
    });
  }
}
