import type { DurableObject } from "cloudflare:workers";
import { Lifecycle } from "agents/lifecycle";
import type { Env } from "../env.ts";
import { type RemoteFeatures, remoteFeatures } from "../objects/features.ts";
import { type Answers, OwnerObject } from "../objects/owner-object.ts";
import { type Features, wireAutomations } from "./features.ts";
import { badSignature, lapsedLink } from "./github/connection.ts";

export function automationsOf(env: Pick<Env, "AUTOMATIONS">, owner: string): RemoteFeatures<Features> {
  return remoteFeatures(() => env.AUTOMATIONS.getByName(owner));
}

/** One owner's automations, and all that GitHub has sent it. */
export class Automations extends OwnerObject<Features> {
  // The overview asks this of every owner, and anyone can cause the rest for any owner's name.
  protected override readonly whileEmpty: Answers = {
    catalog: { list: () => [] },
    inbox: { receive: () => Promise.reject(badSignature()) },
    connection: { setUpFor: () => Promise.reject(lapsedLink()) },
    reporter: { taskChanged: () => undefined },
  };
  #lifecycle: Lifecycle | undefined;

  override async alarm(): Promise<void> {
    if (this.isEmpty()) return;
    await super.features();
    await this.#lifecycle?.alarm();
  }

  protected wire(): Features {
    this.#lifecycle = new Lifecycle(this as DurableObject);
    return wireAutomations(this.ctx, this.env, this.#lifecycle);
  }

  protected override async features(): Promise<Features> {
    const features = await super.features();
    await this.#lifecycle?.start();
    return features;
  }
}
