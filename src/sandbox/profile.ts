import type { Job } from "../objects/jobs.ts";
import { inBackground, logError } from "../objects/log.ts";
import type { SandboxChanges, SandboxDetails, SandboxSummary } from "../protocol/api/sandboxes.ts";
import { isoTime } from "../protocol/fields.ts";
import type { Services } from "./services.ts";

const PUBLISH_RETRY_MS = 5000;

type Needs = Pick<Services, "record" | "machine" | "registry" | "jobs" | "events" | "onStart"> & {
  destroy(): Promise<void>;
  countWaitingRequests(): number;
  usage(): SandboxDetails["usage"];
  remotes(): { url: string; push: boolean }[];
};

/** The sandbox as callers see and change it, and as its owner's registry lists it. */
export class Profile {
  readonly #needs: Needs;
  readonly #expiry: Job;
  readonly #republish: Job;

  constructor(needs: Needs) {
    this.#needs = needs;
    const { jobs, machine, registry } = needs;
    this.#expiry = jobs.define("expiry", async () => void (await needs.destroy()));
    this.#republish = jobs.define("republish", async () => void (await registry.sandboxes.publish(this.summary())));
    machine.observe({ changed: () => this.#publish() });
    needs.events.listen(({ type }) => {
      if (/^(request|checkout)\./.test(type)) this.publishSoon();
    });
    needs.onStart(() => this.#planExpiry());
  }

  /** As a job, so that a burst of changes is published once. */
  publishSoon(): void {
    inBackground("publishing a summary", this.#republish.schedule(Date.now()));
  }

  summary(): SandboxSummary {
    const { id, name, createdAt, createdBy, expiresAt, from, settings } = this.#needs.record.value;
    const { image, instance, labels, idleTimeoutMs } = settings;
    const repo = this.#needs.remotes().find(({ push }) => push);
    const times = {
      createdAt: isoTime(createdAt),
      expiresAt: expiresAt === undefined ? undefined : isoTime(expiresAt),
    };
    return {
      id,
      name,
      ...this.#needs.machine.status(),
      image,
      instance,
      labels,
      idleTimeoutMs,
      ...times,
      createdBy,
      from,
      repo: repo && { url: repo.url },
      usage: this.#needs.usage(),
      waitingRequests: this.#needs.countWaitingRequests(),
    };
  }

  details(): SandboxDetails {
    const { record } = this.#needs;
    return { ...this.summary(), ...record.value.settings, ...record.featureDetails() } as SandboxDetails;
  }

  async update({ name, lifetimeMs, ...settings }: SandboxChanges): Promise<SandboxDetails> {
    const { record, registry, machine, events } = this.#needs;
    if (settings.image !== undefined) machine.checkImage(settings.image);
    if (name !== undefined) await registry.sandboxes.rename(record.value.id, name);
    record.update({
      name: name ?? record.value.name,
      settings: { ...record.value.settings, ...settings },
      ...(lifetimeMs !== undefined && { expiresAt: lifetimeMs === null ? undefined : Date.now() + lifetimeMs }),
    });
    events.emit({ type: "sandbox.updated" });
    await Promise.all([this.#planExpiry(), this.#publish(), machine.reconfigure()]);
    return this.details();
  }

  async wake(): Promise<SandboxDetails> {
    return this.#needs.machine.use(async () => this.details());
  }

  async sleep(): Promise<SandboxDetails> {
    await this.#needs.machine.sleep();
    return this.details();
  }

  #planExpiry(): Promise<void> {
    const { expiresAt } = this.#needs.record.value;
    return expiresAt === undefined ? this.#expiry.cancel() : this.#expiry.schedule(expiresAt);
  }

  async #publish(): Promise<void> {
    try {
      await this.#needs.registry.sandboxes.publish(this.summary());
    } catch (error) {
      logError("publishing to the registry failed", error);
      await this.#republish.schedule(Date.now() + PUBLISH_RETRY_MS);
    }
  }
}
