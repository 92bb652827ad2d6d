import type { Env } from "../env.ts";
import { type RemoteFeatures, remoteFeatures } from "../objects/features.ts";
import type { Contents } from "../objects/owner-object.ts";

type RemoteContents = RemoteFeatures<{ contents: Contents }>["contents"];
export type Namespace = keyof {
  [Name in keyof Env as Env[Name] extends DurableObjectNamespace ? Name : never]: unknown;
};

/**
 * Every kind of object. An `OwnerObject` is named after its owner, and a rotation and a deletion reach it from here.
 * Any other kind must hold nothing sealed, and needs a step of its own in `deletion.ts`.
 */
const KINDS: Record<Namespace, "OwnerObject" | "other"> = {
  AUTOMATIONS: "OwnerObject",
  WEBHOOKS: "OwnerObject",
  TRAILS: "OwnerObject",
  USAGE: "OwnerObject",
  REGISTRIES: "OwnerObject",
  SANDBOXES: "other",
  TASKS: "other",
  DELETIONS: "other",
};

export const OWNER_OBJECTS = (Object.keys(KINDS) as Namespace[]).filter((name) => KINDS[name] === "OwnerObject");

export function contentsOf(env: Env, owner: string, names: readonly Namespace[] = OWNER_OBJECTS): RemoteContents[] {
  return names.map((name) => remoteFeatures<{ contents: Contents }>(() => env[name].getByName(owner)).contents);
}
