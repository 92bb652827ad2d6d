import type { Env } from "../env.ts";
import { allOf } from "../objects/calls.ts";
import { PaddockError } from "../protocol/errors.ts";

/** A task's objects in R2, each of one revision, check or message, or of its upload or artifacts. Reading them wakes nothing. */
export type FileName =
  `${string}.${"artifact" | "piece" | "patch" | "originals" | "changes.json" | "output" | "images.json"}`;

/** The `1` is the version of the format. */
const PREFIX = "tasks/1";

export class TaskFiles {
  readonly #bucket: R2Bucket;
  readonly #prefix: string;

  constructor(env: Pick<Env, "BACKUPS">, taskId: string) {
    this.#bucket = env.BACKUPS;
    this.#prefix = `${PREFIX}/${taskId}/`;
  }

  /** A stream must be of a known length. */
  async put(name: FileName, contents: ReadableStream | Blob | string | null): Promise<void> {
    await this.#bucket.put(this.#prefix + name, contents);
  }

  async get(name: FileName): Promise<R2ObjectBody> {
    const object = await this.#bucket.get(this.#prefix + name);
    if (!object) throw new PaddockError("not_found", `This task has no ${JSON.stringify(name)} in the bucket.`);
    return object;
  }

  async delete(names: readonly FileName[]): Promise<void> {
    await allOf(names.map((name) => this.#bucket.delete(this.#prefix + name)));
  }

  /** Deletes every object but those of the revisions, checks and messages in `kept`. */
  async deleteAll(kept: ReadonlySet<string> = new Set()): Promise<void> {
    for await (const names of this.pagesOfNames()) {
      const keys = names.filter((name) => !kept.has(String(name.split(".", 1)[0]))).map((name) => this.#prefix + name);
      if (keys.length > 0) await this.#bucket.delete(keys);
    }
  }

  async *pagesOfNames(): AsyncGenerator<FileName[]> {
    for (let cursor: string | undefined, isMore = true; isMore; ) {
      const page = await this.#bucket.list({ prefix: this.#prefix, ...(cursor && { cursor }) });
      yield page.objects.map(({ key }) => key.slice(this.#prefix.length) as FileName);
      [isMore, cursor] = page.truncated ? [true, page.cursor] : [false, undefined];
    }
  }
}
