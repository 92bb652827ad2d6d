import { logError } from "../../objects/log.ts";
import { Stored } from "../../objects/stored.ts";
import type { RepositorySource } from "../../protocol/api/repository.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import type { WarmStart } from "../../registry/warm-starts.ts";
import type { Services } from "../services.ts";
import type { Checkouts, Entry } from "./checkouts.ts";
import { launchesIn } from "./git-tool.ts";

const TOUCHED =
  "Before its install ended, a command, a file call or a restart came between, and may have left private data on the disk.";

/** The disk may be left for others while this boot has launched these programs and no other. */
interface Candidate extends Pick<WarmStart, "key" | "ref" | "shared"> {
  readonly bootId: string | undefined;
  readonly launches: number;
}

type Needs = Pick<Services, "database" | "record" | "registry" | "machine"> & { readonly checkouts: Checkouts };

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

  /**
   * An install may write its variables to disk, and fetches whatever its rules let it. So only
   * sandboxes that have both in common share a disk, and neither learns anything from it.
   */
  keyOf({ url, submodules, alsoRead, install, trusted }: RepositorySource): Promise<string> {
    const { image, env, egress, environment } = this.#needs.record.value.settings;
    const reach = [alsoRead, egress.rules, egress.allow].map((names) => names?.toSorted());
    const settings = [image, Object.entries(env).sort(), reach, environment];
    return sha256Hex(JSON.stringify([url, submodules, install, trusted, ...settings]));
  }

  nominate(candidate: Candidate): void {
    this.#state.update({ candidate });
    this.decline("Its install has not succeeded yet.");
  }

  /** Says on the checkout why its disk is not kept. */
  decline(reason: string): void {
    this.#needs.checkouts.amend(WORKSPACE, { leavesWarmStart: { applies: false, reason } });
  }

  /** Saves the disk and leaves it as a warm start, if it is still untouched. Returns whether it saved. */
  async leave({ checkout: { base, branch, readable }, finished }: Entry): Promise<boolean> {
    const { machine, registry, record } = this.#needs;
    const { candidate } = this.#state.value;
    if (!candidate) return false;
    this.#state.update({ candidate: undefined });
    const { bootId, launches, ...name } = candidate;
    try {
      const daemon = await machine.ifRunning();
      const isUntouched = async (): Promise<boolean> => {
        if (daemon && machine.bootId() === bootId && (await launchesIn(daemon)) === launches) return true;
        this.decline(TOUCHED);
        return false;
      };
      if (!(await isUntouched())) return false;
      await machine.save(async (save) => {
        // Again, as a command may have begun during the save.
        if (!(await isUntouched())) return;
        await registry.warmStarts.keep({ ...name, save, base, branch, readable, fingerprint: finished?.fingerprint });
        const reason = "Nothing but the clone and the install had run on the disk.";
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
