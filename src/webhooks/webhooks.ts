import { DurableObject } from "cloudflare:workers";
import type { Env } from "../env.ts";
import { Database } from "../objects/database.ts";
import { callFeature, type RemoteFeatures, type Reply, remoteFeatures } from "../objects/features.ts";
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
export class Webhooks extends DurableObject<Env> {
  readonly #features: Features;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    const database = new Database(ctx.storage);
    const deliveries = new Deliveries(database);
    const receivers = new Receivers({ database, deliveries, env, owner: String(ctx.id.name) });
    this.#features = { receivers, deliveries, outbox: new Outbox({ receivers, deliveries, alarms: ctx.storage }) };
  }

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    return callFeature(this.#features, feature, method, args);
  }

  override alarm(): Promise<void> {
    return this.#features.outbox.sendDue();
  }
}
