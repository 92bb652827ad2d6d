import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { type RemoteFeatures, remoteFeatures } from "../objects/features.ts";
import { OwnerObject } from "../objects/owner-object.ts";
import { Entries } from "./entries.ts";

interface Features {
  readonly entries: Entries;
}

export function trailOf(env: Pick<Env, "TRAILS">, owner: string): RemoteFeatures<Features> {
  return remoteFeatures(() => env.TRAILS.getByName(owner));
}

/** One owner's trail of who did what. It is apart from the registry, so that no flood of entries can slow that down. */
export class Trail extends OwnerObject<Features> {
  override async alarm(): Promise<void> {
    if (!this.isEmpty()) await (await this.features()).entries.expire();
  }

  protected wire(): Features {
    return { entries: new Entries(new Database(this.ctx.storage), this.ctx.storage) };
  }
}
