import { DurableObject } from "cloudflare:workers";
import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { callFeature, type RemoteFeatures, type Reply, remoteFeatures } from "../objects/features.ts";
import { Entries } from "./entries.ts";

interface Features {
  readonly entries: Entries;
}

export function trailOf(env: Pick<Env, "TRAILS">, owner: string): RemoteFeatures<Features> {
  return remoteFeatures(() => env.TRAILS.getByName(owner));
}

/** One owner's trail of who did what. It is apart from the registry, so that no flood of entries can slow that down. */
export class Trail extends DurableObject<Env> {
  readonly #features: Features = { entries: new Entries(new Database(this.ctx.storage), this.ctx.storage) };

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    return callFeature(this.#features, feature, method, args);
  }

  override alarm(): Promise<void> {
    return this.#features.entries.expire();
  }
}
