import { hash } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { zstdCompress, zstdDecompress } from "node:zlib";
import { GATEWAY_HOST } from "../../src/protocol/daemon/saved-folders.ts";
import { MIB, MINUTE_MS } from "../../src/protocol/limits/units.ts";
import { packName, sha256OfPack } from "../../src/protocol/save.ts";
import { type ChunkId, splitPack } from "../../src/protocol/save-format.ts";

const TRIES = 3;
const RETRY_MS = 300;
const REQUEST_MS = 2 * MINUTE_MS;
/** Large, so that a pack is done in few trips to the thread pool. */
const ZSTD = { chunkSize: 4 * MIB };

/** R2, as far as the Worker lets this run of the tool see it. */
export interface Bucket {
  put(name: string, bytes: Buffer): Promise<void>;
  /** Undefined if there is no such pack. */
  get(name: string): Promise<Buffer | undefined>;
}

export class DamagedPack extends Error {}

export async function writePack(bucket: Bucket, saveId: string, pack: Buffer): Promise<string> {
  const bytes = await promisify(zstdCompress)(pack, ZSTD);
  const name = packName(saveId, hash("sha256", bytes));
  await bucket.put(name, bytes);
  return name;
}

export async function readPack(bucket: Bucket, name: string): Promise<Map<ChunkId, Buffer>> {
  const bytes = await bucket.get(name);
  if (!bytes) throw new DamagedPack(`pack ${name} is missing from the bucket`);
  if (hash("sha256", bytes) !== sha256OfPack(name)) throw new DamagedPack(`pack ${name} does not match its SHA-256`);
  return splitPack(await promisify(zstdDecompress)(bytes, ZSTD));
}

/** The bucket behind the Worker's save gateway, which serves only those who have `secret`. */
export function gatewayBucket(secret: string): Bucket {
  async function send(name: string, body?: Buffer): Promise<Buffer | undefined> {
    const target = { host: GATEWAY_HOST, path: `/${name}`, method: body ? "PUT" : "GET" };
    const sent = request({ ...target, headers: { authorization: secret }, signal: AbortSignal.timeout(REQUEST_MS) });
    const [response] = (await once(sent.end(body), "response")) as [IncomingMessage];
    const reply = Buffer.concat(await response.toArray());
    if (response.statusCode === 200) return reply;
    if (response.statusCode === 404 && !body) return undefined;
    throw new Error(`the bucket answered ${response.statusCode}: ${reply.subarray(0, 200)}`);
  }

  /** One failed request in thousands must not undo a large save. */
  async function persist(name: string, body?: Buffer, tried = 1): Promise<Buffer | undefined> {
    if (tried === TRIES) return send(name, body);
    return send(name, body).catch(() => delay(RETRY_MS * tried).then(() => persist(name, body, tried + 1)));
  }

  return { put: async (name, bytes) => void (await persist(name, bytes)), get: persist };
}
