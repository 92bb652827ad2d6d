import type { Job } from "../objects/jobs.ts";
import type { Services } from "./services.ts";

/** How long a creation may go without word from the call that is making it. */
export const CREATION_LEASE_MS = 60_000;

type Needs = Pick<Services, "jobs" | "record" | "registry"> & { destroy(): Promise<void> };

/** Deletes a sandbox whose creating call died, so that a half-made one never holds on to its name. */
export class CreationLease {
  readonly #lapse: Job;

  constructor({ jobs, record, registry, destroy }: Needs) {
    this.#lapse = jobs.define("creation", async () => {
      if (!(await registry.sandboxes.find(record.value.id))?.ready) await destroy();
      return undefined;
    });
  }

  renew(): Promise<void> {
    return this.#lapse.schedule(Date.now() + CREATION_LEASE_MS);
  }
}
