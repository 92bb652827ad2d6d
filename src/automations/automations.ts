import { DurableObject } from "cloudflare:workers";
import { Lifecycle } from "agents/lifecycle";
import type { Env } from "../env.ts";
import { callFeature, type RemoteFeatures, type Reply, remoteFeatures } from "../objects/features.ts";
import { type Features, wireAutomations } from "./features.ts";
import { badSignature, lapsedLink } from "./github/connection.ts";

/** Written at the first call by someone with a token. */
const EXISTS_KEY = "paddock:automations";

/** The answers to what anyone can cause for any owner's name, while that owner has stored nothing here. */
const BEFORE_IT_EXISTS: Partial<Record<string, Partial<Record<string, () => unknown>>>> = {
  inbox: { receive: () => Promise.reject(badSignature()) },
  connection: { setUpFor: () => Promise.reject(lapsedLink()) },
  reporter: { taskChanged: () => undefined },
};

export function automationsOf(env: Pick<Env, "AUTOMATIONS">, owner: string): RemoteFeatures<Features> {
  return remoteFeatures(() => env.AUTOMATIONS.getByName(owner));
}

/** One owner's automations, and all that GitHub has sent it. */
export class Automations extends DurableObject<Env> {
  readonly #lifecycle = new Lifecycle(this as DurableObject);
  #features = this.ctx.storage.kv.get(EXISTS_KEY) ? wireAutomations(this.ctx, this.env, this.#lifecycle) : undefined;

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    const isEarly = !this.#features && BEFORE_IT_EXISTS[feature]?.[method];
    return callFeature(isEarly ? BEFORE_IT_EXISTS : this.#started(), feature, method, args);
  }

  override async alarm(): Promise<void> {
    if (this.#features) await this.#lifecycle.alarm();
  }

  async #started(): Promise<Features> {
    if (!this.#features) this.ctx.storage.kv.put(EXISTS_KEY, true);
    this.#features ??= wireAutomations(this.ctx, this.env, this.#lifecycle);
    await this.#lifecycle.start();
    return this.#features;
  }
}
