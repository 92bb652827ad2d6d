import type { Services } from "./services.ts";

type Needs = Pick<Services, "record" | "registry" | "machine" | "events"> & {
  readonly previews: { holdToLimits(): Promise<void> };
};

/** Copies the owner's limits into the sandbox's record, which cuts every setting down to them. */
export class OwnerLimitsSync {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
    // No container starts on old limits, even if their change did not get here.
    needs.machine.observe({ environment: () => this.#read().then(() => ({})) });
  }

  /** The owner's limits have changed. */
  async changed(): Promise<void> {
    await this.#read();
    await this.#needs.previews.holdToLimits();
  }

  async #read(): Promise<void> {
    const { record, registry, events } = this.#needs;
    const limits = await registry.policy.limits();
    const { settings, limits: known = {} } = record.value;
    if (JSON.stringify(limits) === JSON.stringify(known)) return;
    record.update({ limits });
    if (JSON.stringify(record.value.settings) !== JSON.stringify(settings)) events.emit({ type: "sandbox.updated" });
  }
}
