import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { type RemoteFeatures, remoteFeatures } from "../objects/features.ts";
import { type Answers, OwnerObject } from "../objects/owner-object.ts";
import { Deliveries } from "./deliveries.ts";
import { Outbox } from "./outbox.ts";
import { Receivers } from "./receivers.ts";

interface Features {
  readonly receivers: Receivers;
  readonly deliveries: Deliveries;
  readonly outbox: Outbox;
}

export function webhooksOf(env: Pick<Env, "WEBHOOKS">, owner: string): RemoteFeatures<Features> {
  return remoteFeatures(() => env.WEBHOOKS.getByName(owner));
}

/** One owner's outbound webhooks. They are apart from its registry, so that no receiver can slow that down. */
export class Webhooks extends OwnerObject<Features> {
  // Most owners have no webhook.
  protected override readonly whileEmpty: Answers = {
    receivers: { list: () => [] },
    outbox: { publish: () => undefined },
  };

  override async alarm(): Promise<void> {
    if (!this.isEmpty()) await (await this.features()).outbox.sendDue();
  }

  protected wire(): Features {
    const { storage } = this.ctx;
    const database = new Database(storage);
    const deliveries = new Deliveries(database);
    const receivers = new Receivers({ database, deliveries, env: this.env, owner: this.owner });
    return { receivers, deliveries, outbox: new Outbox({ receivers, deliveries, alarms: storage }) };
  }
}
