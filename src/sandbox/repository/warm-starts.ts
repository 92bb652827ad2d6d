import { logError } from "../../objects/log.ts";
import { Stored } from "../../objects/stored.ts";
import type { RepositorySource } from "../../protocol/api/repository.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import type { WarmStart } from "../../registry/warm-starts.ts";
import type { Services } from "../services.ts";
import { warmStartKey } from "../warm-start-key.ts";
import type { CheckoutEntry, Checkouts } from "./checkouts.ts";
import type { CheckoutEnvironment } from "./environment.ts";
import { launchesIn } from "./git-tool.ts";

const TOUCHED =
  "Before its install ended, a command, a file call or a restart came between, and may have left private data on the disk.";

/** The disk may be left for others while this boot has launched these programs and no other. */
interface Candidate extends Pick<WarmStart, "key" | "ref" | "shared"> {
  readonly bootId: string | undefined;
  readonly launches: number;
}

type Needs = Pick<Services, "database" | "record" | "registry" | "machine"> & {
  readonly checkouts: Checkouts;
  readonly environment: CheckoutEnvironment;
};

/** Starts a sandbox from an earlier one's clean install, and leaves its own for later ones. */
export class WarmStarts {
  readonly #needs: Needs;
  readonly #state: Stored<{ candidate?: Candidate | undefined }>;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#state = new Stored(needs.database, "warm start", {});
  }

  /** Gives a sandbox that has never run a warm start's disk, if there is one. */
  async borrow(source: RepositorySource): Promise<WarmStart | undefined> {
    const { registry, record, machine } = this.#needs;
    const warmStart = await registry.warmStarts.lend(await this.keyOf(source), source.ref ?? "", record.value.id);
    const { state, savedAt } = machine.status();
    if (!warmStart || state !== "sleeping" || savedAt) return undefined;
    machine.inherit(warmStart.save);
    return warmStart;
  }

  keyOf({ url, submodules, alsoRead, install, trusted }: RepositorySource): Promise<string> {
    return warmStartKey(this.#needs.record.value.settings, [url, submodules, alsoRead.toSorted(), install, trusted]);
  }

  /** Offers this disk as a warm start. `leave` keeps it once the install has succeeded. */
  nominate(candidate: Candidate): void {
    this.#state.update({ candidate });
    this.decline("Its install has not succeeded yet.");
  }

  /** Says on the checkout why its disk is not kept. */
  decline(reason: string): void {
    this.#needs.checkouts.amend(WORKSPACE, { leavesWarmStart: { applies: false, reason } });
  }

  /** Saves the disk and leaves it as a warm start, if it is still untouched. Returns whether it saved. */
  async leave({ checkout: { base, branch, readable }, finished }: CheckoutEntry): Promise<boolean> {
    const { machine, registry, record } = this.#needs;
    const { candidate } = this.#state.value;
    if (!candidate) return false;
    this.#state.update({ candidate: undefined });
    if (finished?.gap) {
      this.decline("Its install failed in a subfolder, and may succeed next time.");
      return false;
    }
    const { bootId, launches, ...name } = candidate;
    try {
      const daemon = await machine.ifRunning();
      const isUntouched = async (): Promise<boolean> => {
        if (daemon && machine.bootId() === bootId && (await launchesIn(daemon)) === launches) return true;
        this.decline(TOUCHED);
        return false;
      };
      if (!(await isUntouched())) return false;
      await machine.saveWhole(async (save) => {
        // Again, as a command may have begun during the save.
        if (!(await isUntouched())) return;
        const contents = { fingerprint: finished?.fingerprint, environment: this.#needs.environment.contents() };
        await registry.warmStarts.keep({ ...name, ...contents, save, base, branch, readable });
        const reason = "Nothing but the clone, the install and the environment had run on the disk.";
        this.#needs.checkouts.amend(WORKSPACE, { leavesWarmStart: { applies: true, reason } });
      });
      return true;
    } catch (error) {
      // It is only a cache, and this sandbox's install is good.
      logError("leaving a warm start failed", error, { sandbox: record.value.id });
      this.decline("The disk could not be saved.");
      return false;
    }
  }
}
