import type { Database } from "../objects/database.ts";
import { Stored } from "../objects/stored.ts";
import { withinLimits } from "../policy/owner-limits.ts";
import type { Actor } from "../protocol/actor.ts";
import type { Settings } from "../protocol/api/sandboxes.ts";
import type { OwnerLimits } from "../protocol/owner-limits.ts";

export interface RecordFields {
  /** Absent in a record stored by 0.1.0, where `budget: null` was the default and not a choice. */
  readonly format?: 2;
  readonly id: string;
  readonly owner: string;
  readonly name: string;
  readonly createdAt: number;
  readonly createdBy?: Actor;
  /** The first user besides its creator who has worked in it. From then on no personal subscription serves it. */
  readonly joinedBy?: string;
  readonly expiresAt?: number | undefined;
  /** The checkpoint that it was created from. */
  readonly from?: string | undefined;
  readonly settings: Settings;
  /** Its owner's, as it last heard of them. */
  readonly limits?: OwnerLimits;
}

/** Who a sandbox is, and what its caller chose for it. */
export class SandboxRecord extends Stored<RecordFields> {
  readonly #describers: (() => object)[] = [];

  /** `fields` are given only when the sandbox is being created. */
  constructor(database: Database, fields?: RecordFields) {
    super(database, "record", fields as RecordFields);
    if (fields) this.update({ ...fields, format: 2 });
  }

  /** All settings take effect from here, so none gets round the limits, whatever way it came. */
  override update(changes: Partial<RecordFields>): void {
    const { settings, limits = {} } = { ...this.value, ...changes };
    super.update({ ...changes, settings: withinLimits(settings, limits) });
  }

  /** Lets a feature add fields to what `GET` shows. It must not touch the container. */
  describeWith(describer: () => object): void {
    this.#describers.push(describer);
  }

  featureDetails(): object {
    return Object.assign({}, ...this.#describers.map((describe) => describe()));
  }
}
