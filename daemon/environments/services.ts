import { isDeepStrictEqual } from "node:util";
import type { ServiceStart, ServiceStates, StepResult } from "../../src/protocol/daemon/environment.ts";
import type { Environment } from "../environment.ts";
import { removeStaleLocks } from "./databases.ts";
import { Service } from "./service.ts";

/** This boot's services, in the order in which they started. The caller starts or stops one at a time. */
export class Services {
  readonly #environment: Environment;
  readonly #services = new Map<string, Service>();

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** Leaves alone one that is up. */
  async start(settings: ServiceStart): Promise<StepResult> {
    const earlier = this.#services.get(settings.name);
    if (earlier && isDeepStrictEqual(earlier.settings, settings) && !(await earlier.isDown())) return null;
    await earlier?.stop();
    if (this.#services.size === 0) await removeStaleLocks(this.#environment);

    const service = new Service(this.#environment, settings);
    this.#services.set(settings.name, service);
    const failure = await service.whyNotReady();
    if (failure) await service.stop();
    return { failure, output: String(service.log) };
  }

  /** The last first, as it may need those before it until it has ended. */
  async stop(): Promise<void> {
    for (const service of [...this.#services.values()].reverse()) await service.stop();
    this.#services.clear();
  }

  states(): ServiceStates {
    return Array.from(this.#services, ([name, { running, log }]) => ({ name, running, output: String(log) }));
  }
}
