import { DurableObject } from "cloudflare:workers";
import { Lifecycle } from "agents/lifecycle";
import type { Env } from "../env.ts";
import { allOf } from "../objects/calls.ts";
import { callFeature, type RemoteFeatures, type Reply, remoteFeatures } from "../objects/features.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import type { TaskMessage } from "../protocol/tasks/creation.ts";
import type { Task as TaskRecord } from "../protocol/tasks/task.ts";
import { type Features, type Wired, wireTask } from "./features.ts";
import { initialState } from "./machine/next.ts";
import type { Settings } from "./machine/state.ts";
import type { TaskSpec } from "./spec.ts";
import { summaryOf } from "./view.ts";

/** Written once the task is in its owner's index, and gone with everything else at deletion. */
const EXISTS_KEY = "paddock:task";

interface Existence {
  create(spec: TaskSpec, settings: Settings, message: TaskMessage): Promise<TaskRecord>;
  destroy(): Promise<void>;
}

export type RemoteTask = RemoteFeatures<Features & { existence: Existence }>;

export function taskOf(env: Pick<Env, "TASKS">, id: string): RemoteTask {
  return remoteFeatures(() => env.TASKS.getByName(id));
}

/** One task. Until it is created, and once it is deleted, it stores nothing. */
export class Task extends DurableObject<Env> {
  readonly #lifecycle = new Lifecycle(this as DurableObject);
  readonly #host = { ctx: this.ctx, env: this.env, lifecycle: this.#lifecycle };
  #wired: Wired | undefined = this.ctx.storage.kv.get(EXISTS_KEY) ? wireTask(this.#host) : undefined;
  #resumed: Promise<void> | undefined;

  readonly #existence: Existence = {
    create: async (spec, settings, { prompt, images = [], mode = "build" }) => {
      if (this.#wired) return (await this.#started()).record.get();
      // A reset may have cut off an earlier attempt.
      await this.ctx.storage.deleteAll();
      const message = { id: randomId(), mode };
      const state = initialState({ settings, tries: spec.tries.length, message }, Date.now());
      const wired = wireTask(this.#host, { spec, state });
      const { records, files, registry, emit } = wired.services;
      records.addMessage(message, prompt, images.length > 0, spec.createdBy);
      emit({ type: "task.message", id: message.id, prompt });
      wired.driver.announceStatus();
      try {
        if (images.length > 0) await files.put(`${message.id}.images.json`, JSON.stringify(images));
        await registry.tasks.add(summaryOf(wired.services));
      } catch (error) {
        await Promise.all([files.deleteAll(), this.ctx.storage.deleteAll()]);
        throw error;
      }
      this.ctx.storage.kv.put(EXISTS_KEY, true);
      this.#wired = wired;
      const record = wired.record.get();
      await this.#started();
      return record;
    },
    destroy: async () => {
      const { services, driver, events } = await this.#started();
      const { sandboxes, registry, files, spec } = services;
      // If the rest fails, what is left is a cancelled task that can be deleted again.
      driver.tell({ type: "cancel" });
      await driver.whileStopped(async () => {
        await allOf(sandboxes.roles().map((role) => sandboxes.delete(role)));
        await Promise.all([registry.taskBases.release(spec().id), files.deleteAll()]);
        await registry.tasks.remove(spec().id);
      });
      this.#wired = undefined;
      events.close();
      await this.#lifecycle.dispose();
      await this.ctx.storage.deleteAll();
    },
  };

  call(feature: string, method: string, args: unknown[]): Promise<Reply> {
    const features = feature === "existence" ? { existence: this.#existence } : this.#started();
    return callFeature(features, feature, method, args);
  }

  override async alarm(): Promise<void> {
    if (this.#wired) await this.#lifecycle.alarm();
  }

  async #started(): Promise<Wired> {
    const wired = this.#wired;
    if (!wired) throw new PaddockError("not_found", "There is no such task.");
    this.#resumed ??= this.#lifecycle.start().then(() => wired.driver.resume());
    await this.#resumed;
    return wired;
  }
}
