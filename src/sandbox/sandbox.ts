import { DurableObject } from "cloudflare:workers";
import { type Container, getContainer } from "@cloudflare/containers";
import { Lifecycle } from "agents/lifecycle";
import type { Env } from "../env.ts";
import { callFeature, fetchFeature, type RemoteFeatures, type Reply, remoteFeatures } from "../objects/features.ts";
import type { Actor } from "../protocol/actor.ts";
import type { Location } from "../protocol/api/owners.ts";
import { PaddockError } from "../protocol/errors.ts";
import { registryOf } from "../registry/registry.ts";
import { trailOf } from "../trail/trail.ts";
import { type Features, wireFeatures } from "./features.ts";
import { finalTrailEntryOf } from "./final-trail-entry.ts";
import type { RecordFields } from "./record.ts";

/** Written at creation, and gone with everything else at deletion. */
const OWNER_KEY = "paddock:owner";

interface Existence {
  create(fields: RecordFields): Promise<void>;
  /** With no actor, Paddock itself ends it. */
  destroy(by?: Actor): Promise<void>;
}

export type RemoteSandbox = RemoteFeatures<Features & { existence: Existence }>;

export function sandboxOf(env: Pick<Env, "SANDBOXES">, id: string): RemoteSandbox {
  return remoteFeatures(() => getContainer(env.SANDBOXES as DurableObjectNamespace<Container>, id));
}

/** For a sandbox's creation. An object stays where its first call put it, and its containers start near it. */
export function newSandboxOf(env: Pick<Env, "SANDBOXES">, id: string, location: Location | null): RemoteSandbox {
  return remoteFeatures(() => env.SANDBOXES.getByName(id, location ? { locationHint: location } : {}));
}

/** One sandbox. Until it is created, and once it is deleted, it stores nothing and knows no one. */
export class Sandbox extends DurableObject<Env> {
  readonly #lifecycle = new Lifecycle(this as DurableObject);
  #features: Features | undefined = this.ctx.storage.kv.get(OWNER_KEY) ? this.#wire() : undefined;
  #inAlarm = false;
  #destroying: Promise<void> | undefined;

  readonly #existence: Existence = {
    create: async (fields) => {
      this.ctx.storage.kv.put(OWNER_KEY, fields.owner);
      this.#features = this.#wire(fields);
      await this.#lifecycle.start();
      await this.#features.creation.renew();
    },
    // A creation that a deletion cuts short deletes the sandbox too, and must not do it a second time.
    destroy: (by = {}) => {
      this.#destroying ??= this.#destroy(by).finally(() => {
        this.#destroying = undefined;
      });
      return this.#destroying;
    },
  };

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    const features = feature === "existence" ? { existence: this.#existence } : this.#started();
    return callFeature(features, feature, method, args);
  }

  override fetch(request: Request): Promise<Response> {
    return fetchFeature(this.#started(), request);
  }

  override async alarm(): Promise<void> {
    this.#inAlarm = true;
    try {
      if (this.#features) await this.#lifecycle.alarm();
    } finally {
      this.#inAlarm = false;
      if (!this.#features) await this.ctx.storage.deleteAll();
    }
  }

  async #destroy(by: Actor): Promise<void> {
    const features = this.#features;
    if (!features) throw noSuchSandbox();
    const owner = String(this.ctx.storage.kv.get(OWNER_KEY));
    await this.#lifecycle.start();
    await features.machine.destroy();
    await features.containerTime.report();
    const [summary, hosts] = [features.profile.summary(), features.egress.hosts()];
    const { sandboxes } = registryOf(this.env, owner);
    // First, so that its usage and hosts are never lost. A creation that came to nothing has its own entry.
    if (hosts.length > 0 || (await sandboxes.find(summary.id))?.ready) {
      await trailOf(this.env, owner).entries.add([{ entry: finalTrailEntryOf(summary, hosts, by), isEnding: false }]);
    }
    await sandboxes.remove(summary.id);
    this.#features = undefined;
    features.events.close();
    features.egress.close();
    await this.#lifecycle.dispose();
    this.ctx.storage.kv.delete(OWNER_KEY);
    // A job may be what is deleting it, and the job queue needs its table until the alarm ends.
    if (!this.#inAlarm) await this.ctx.storage.deleteAll();
  }

  async #started(): Promise<Features> {
    const features = this.#features;
    if (!features) throw noSuchSandbox();
    await this.#lifecycle.start();
    return features;
  }

  #wire(fields?: RecordFields): Features {
    const destroy = (): Promise<void> => this.#existence.destroy();
    return wireFeatures({ ctx: this.ctx, env: this.env, lifecycle: this.#lifecycle, destroy }, fields);
  }
}

function noSuchSandbox(): PaddockError {
  return new PaddockError("not_found", "There is no such sandbox.");
}
