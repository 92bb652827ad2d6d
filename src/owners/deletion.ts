import { DurableObject } from "cloudflare:workers";
import type { Env } from "../env.ts";
import { allOf, unlessMissing } from "../objects/calls.ts";
import { callFeature, type RemoteFeatures, type Reply, remoteFeatures } from "../objects/features.ts";
import { logError, logInfo } from "../objects/log.ts";
import type { OwnerDeletion } from "../protocol/api/owner-data.ts";
import { messageOf } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import { forgetOwner } from "../registry/owners.ts";
import { registryOf } from "../registry/registry.ts";
import { sandboxOf } from "../sandbox/sandbox.ts";
import { taskOf } from "../tasks/task.ts";
import { contentsOf, type Namespace, OWNER_OBJECTS } from "./objects.ts";

const STATE_KEY = "paddock:deletion";
/** How many things one alarm deletes. */
const BATCH = 10;
const RETRY_MS = 10 * SECOND_MS;
/** Long enough for the owner's last calls to end, and for their entries to reach the trail. */
const SETTLE_MS = 3 * SECOND_MS;

const STEPS = ["automations", "tasks", "sandboxes", "checkpoints", "saves", "tokens", "records"] as const;

interface State {
  readonly format: 1;
  readonly owner: string;
  readonly startedAt: string;
  readonly step: (typeof STEPS)[number];
  readonly problem?: string | undefined;
}

interface Features {
  readonly deletion: { begin(): Promise<OwnerDeletion>; get(): OwnerDeletion };
}

export function deletionOf(env: Pick<Env, "DELETIONS">, owner: string): RemoteFeatures<Features>["deletion"] {
  return remoteFeatures<Features>(() => env.DELETIONS.getByName(owner)).deletion;
}

/** Deletes all that one owner has, a batch at each alarm, and then itself. Every step is safe to repeat. */
export class Deletion extends DurableObject<Env> {
  // An object that an alarm wakes may not be told its name.
  readonly #owner = this.#state()?.owner ?? String(this.ctx.id.name);
  readonly #registry = registryOf(this.env, this.#owner);

  readonly #deletion: Features["deletion"] = {
    begin: async () => {
      if (!this.#state()) {
        this.#keep({ format: 1, owner: this.#owner, startedAt: isoTime(Date.now()), step: STEPS[0] });
        await this.ctx.storage.setAlarm(Date.now());
        await this.#registry.status.close();
      }
      return this.#deletion.get();
    },
    get: () => {
      const { startedAt, step, problem } = this.#state() ?? {};
      return { owner: this.#owner, deleting: step !== undefined, startedAt, step, problem };
    },
  };

  /** Each resolves to whether it has more to do. */
  readonly #steps: Record<State["step"], () => Promise<boolean>> = {
    // First, so that no schedule starts a task and no webhook tells of the tasks that are about to be cancelled.
    automations: async () => {
      await this.#registry.status.close();
      await this.#erase(["AUTOMATIONS", "WEBHOOKS"]);
      return false;
    },
    tasks: async () => {
      const { tasks } = this.#registry;
      return this.#each(await tasks.ids(), async (id) => {
        await unlessMissing(taskOf(this.env, id).existence.destroy());
        await tasks.remove(id);
      });
    },
    sandboxes: async () => {
      const { sandboxes } = this.#registry;
      const hasMore = await this.#each(await sandboxes.ids(), async (id) => {
        await unlessMissing(sandboxOf(this.env, id).existence.destroy());
        await sandboxes.remove(id);
      });
      // A sandbox could be given a task until it was gone.
      return hasMore || this.#steps.tasks();
    },
    checkpoints: async () => {
      const { checkpoints } = this.#registry;
      const ids = (await checkpoints.list({ limit: BATCH })).items.map(({ id }) => id);
      return this.#each(ids, (id) => unlessMissing(checkpoints.remove(id)));
    },
    saves: async () => {
      const { saves } = this.#registry;
      if (await this.#each(await saves.holders(), (holder) => saves.release(holder))) return true;
      // Any release also finishes those that failed before it.
      await saves.release("");
      return false;
    },
    // Late, so that the owner's admin can follow the deletion until here.
    tokens: async () => {
      await this.#registry.tokens.revokeEvery();
      return false;
    },
    records: async () => {
      // This step has ended once already, and whatever has the name now is a new owner's.
      if (!(await this.#registry.status.isClosed())) return false;
      await forgetOwner(this.env, this.#owner);
      await this.#erase(OWNER_OBJECTS.filter((name) => name !== "REGISTRIES"));
      // Last, as it is what refuses the owner's changes.
      await this.#erase(["REGISTRIES"]);
      return false;
    },
  };

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    return callFeature({ deletion: this.#deletion }, feature, method, args);
  }

  override async alarm(): Promise<void> {
    const state = this.#state();
    if (!state) return;
    // The platform repeats an alarm that a reset has cut off only a few times.
    await this.ctx.storage.setAlarm(Date.now() + RETRY_MS);
    try {
      const step = (await this.#steps[state.step]()) ? state.step : STEPS[STEPS.indexOf(state.step) + 1];
      if (!step) return await this.#end();
      this.#keep({ ...state, step, problem: undefined });
      await this.ctx.storage.setAlarm(Date.now() + (step === "records" ? SETTLE_MS : 0));
    } catch (error) {
      logError("deleting an owner failed", error, { owner: this.#owner, step: state.step });
      this.#keep({ ...state, problem: messageOf(error) });
    }
  }

  async #end(): Promise<void> {
    logInfo("owner deleted", { owner: this.#owner });
    await this.ctx.storage.deleteAlarm();
    await this.ctx.storage.deleteAll();
  }

  async #each(ids: string[], remove: (id: string) => Promise<unknown>): Promise<boolean> {
    await allOf(ids.slice(0, BATCH).map(remove));
    return ids.length > 0;
  }

  #erase(names: Namespace[]): Promise<void> {
    return allOf(contentsOf(this.env, this.#owner, names).map((contents) => contents.erase()));
  }

  #state(): State | undefined {
    return this.ctx.storage.kv.get(STATE_KEY);
  }

  #keep(state: State): void {
    this.ctx.storage.kv.put(STATE_KEY, state);
  }
}
