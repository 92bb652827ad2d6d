import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { type RemoteFeatures, remoteFeatures } from "../objects/features.ts";
import { type Answers, OwnerObject } from "../objects/owner-object.ts";
import { Account } from "./account.ts";
import { Containers } from "./containers.ts";
import { DailyTotals } from "./daily-totals.ts";
import { OwnPrices } from "./own-prices.ts";

interface Features {
  readonly account: Account;
  readonly containers: Containers;
  readonly prices: OwnPrices;
}

export type RemoteUsage = RemoteFeatures<Features>;

export function usageOf(env: Pick<Env, "USAGE">, owner: string): RemoteUsage {
  return remoteFeatures(() => env.USAGE.getByName(owner));
}

/** What one owner uses, and at what prices. Each model call comes here, which is why it is apart from the registry. */
export class Usage extends OwnerObject<Features> {
  protected override readonly whileEmpty: Answers = { account: { quota: () => ({}) } };

  protected wire(): Features {
    const database = new Database(this.ctx.storage);
    const totals = new DailyTotals(database);
    const containers = new Containers(database, totals);
    const prices = new OwnPrices(database);
    return { account: new Account({ database, totals, containers, prices }), containers, prices };
  }
}
