import type { Database } from "../objects/database.ts";
import { Stored } from "../objects/stored.ts";
import type { OwnerPolicy } from "../protocol/api/policy.ts";
import type { OwnerLimits } from "../protocol/owner-limits.ts";

/** An owner's defaults and limits. */
export class PolicyStore {
  readonly #stored: Stored<{ format: 1; policy: OwnerPolicy }>;

  constructor({ database }: { database: Database }) {
    this.#stored = new Stored(database, "policy", { format: 1, policy: {} });
  }

  get(): OwnerPolicy {
    return this.#stored.value.policy;
  }

  limits(): OwnerLimits {
    return this.get().limits ?? {};
  }

  put(policy: OwnerPolicy): void {
    this.#stored.update({ policy });
  }
}
