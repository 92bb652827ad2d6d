import { basename } from "node:path";
import type { Env } from "../../env.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { type Save, savePrefix } from "../../protocol/save.ts";
import { sizeOfTar, tarOf } from "./packed-tar.ts";

interface Archive {
  readonly name: string;
  readonly size: number;
  readonly body: AsyncIterable<Uint8Array>;
}

/** A save's files, as archives that `tar` opens. It needs no container. */
export async function* archivesOf(env: Pick<Env, "BACKUPS">, save: Save): AsyncGenerator<Archive> {
  if (save.format === 2)
    return yield { name: "files.tar", size: await sizeOfTar(env.BACKUPS, save), body: tarOf(env.BACKUPS, save) };
  for (const { id, dir } of save.backups) {
    const object = await env.BACKUPS.get(`${savePrefix(save.id)}${id}.tar.zst`);
    if (!object) throw new PaddockError("unavailable", `The backup of ${dir} is missing from the bucket.`);
    yield { name: `${basename(dir)}.tar.zst`, size: object.size, body: object.body };
  }
}
