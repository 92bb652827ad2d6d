import { WorkerEntrypoint } from "cloudflare:workers";
import type { Env } from "../../env.ts";
import { messageOf } from "../../protocol/errors.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { keyOf, packName, sha256OfPack } from "../../protocol/save.ts";
import { registryOf } from "../../registry/registry.ts";

/** What one run of the disk tool may do in the bucket. */
export interface SaveGrant {
  readonly owner: string;
  /** Every process in the container can reach the gateway, and only the tool is told the secret. */
  readonly secretHash: string;
  /** The packs that it may read, besides those that it adds. */
  readonly packs: readonly string[];
  /** The save that it may add packs to. */
  readonly saveId?: string | undefined;
}

/**
 * A container's way to its saves in R2. It cannot list or delete. Nor can it change a pack: a pack is named by its SHA-256,
 * and R2 refuses bytes that have another.
 */
export class SaveGateway extends WorkerEntrypoint<Env, SaveGrant> {
  override async fetch(request: Request): Promise<Response> {
    const { secretHash, packs, saveId } = this.ctx.props;
    const name = new URL(request.url).pathname.slice(1);
    const sha256 = sha256OfPack(name);
    const isNew = saveId !== undefined && /^[0-9a-f]{64}$/.test(sha256) && name === packName(saveId, sha256);
    try {
      if ((await sha256Hex(request.headers.get("authorization") ?? "")) === secretHash) {
        if (request.method === "PUT" && isNew) return await this.#put(request, name, saveId);
        if (request.method === "GET" && (isNew || packs.includes(name))) return await this.#get(name);
      }
      return new Response("This is not part of the save that is under way.", { status: 403 });
    } catch (error) {
      // An uncaught error would reach the container as an empty reply.
      return new Response(messageOf(error), { status: 502 });
    }
  }

  async #get(name: string): Promise<Response> {
    const object = await this.env.BACKUPS.get(keyOf(name));
    return object ? new Response(object.body) : new Response("There is no such pack.", { status: 404 });
  }

  async #put({ headers, body }: Request, name: string, saveId: string): Promise<Response> {
    if (!(Number(headers.get("content-length") ?? Number.NaN) <= limits.savePackBytes))
      return new Response(`A pack needs a Content-Length of at most ${limits.savePackBytes}.`, { status: 413 });
    await this.env.BACKUPS.put(keyOf(name), body, { sha256: sha256OfPack(name) });
    // The save may have been given up, and cleared away, while this was on its way.
    await registryOf(this.env, this.ctx.props.owner).saves.freeUnlessHeld(saveId);
    return new Response("stored");
  }
}
