import { allOf, unlessMissing } from "../objects/calls.ts";
import type { Stored } from "../objects/stored.ts";
import type { Actor } from "../protocol/actor.ts";
import { withHosts } from "../protocol/allowed-hosts.ts";
import type { DeliveryByHand } from "../protocol/api/tasks.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import type { TaskChanges, TaskMessage } from "../protocol/tasks/creation.ts";
import type { Task } from "../protocol/tasks/task.ts";
import { mayNotSpend, NOTHING_MORE } from "./machine/budget.ts";
import { stepOfTry } from "./machine/rounds.ts";
import type { StepServices } from "./sandboxes.ts";
import type { TaskSpec } from "./spec.ts";

/** What a caller can tell a task. Each returns the task as it is just afterwards. */
export class Control {
  readonly #services: StepServices;
  readonly #spec: Stored<TaskSpec>;
  readonly #record: () => Task;

  constructor(services: StepServices, spec: Stored<TaskSpec>, record: () => Task) {
    this.#services = services;
    this.#spec = spec;
    this.#record = record;
  }

  /** A repeat with the same `id` changes nothing. */
  async followUp(id: string, { prompt, images = [], mode = "build" }: TaskMessage, sender: Actor): Promise<Task> {
    const { records, files, tell, emit } = this.#services;
    if (records.message(id)) return this.#record();
    if (records.messages(0).length >= limits.taskMessages) {
      throw new PaddockError(
        "limit_exceeded",
        `A task takes ${limits.taskMessages} prompts. Start another from its branch.`,
      );
    }
    if (images.length > 0) await files.put(`${id}.images.json`, JSON.stringify(images));
    tell({ type: "message", message: { id, mode } });
    records.addMessage({ id, mode }, prompt, images.length > 0, sender);
    emit({ type: "task.message", id, prompt });
    return this.#record();
  }

  async update({ budget, timeoutMs, egress, check, message, ...delivery }: TaskChanges): Promise<Task> {
    const { sandboxes, tell, emit, state } = this.#services;
    if (this.#spec.value.source.place && (budget !== undefined || egress)) {
      throw new PaddockError(
        "invalid_argument",
        "This task works in place, with its sandbox's budget and hosts. Change those.",
      );
    }
    if (delivery.deliver && delivery.deliver !== "diff") this.#requireRepository();
    if (check) {
      tell({ type: "check", fixes: check.fixes, isNewCommand: check.command !== this.#spec.value.check?.command });
      this.#spec.update({ check });
      emit({ type: "task.updated" });
    }
    tell({
      type: "delivery",
      settings: message === undefined ? delivery : { ...delivery, message: message ?? undefined },
    });
    if (egress) {
      this.#spec.update({ sandbox: { ...this.#spec.value.sandbox, egress } });
      emit({ type: "task.updated" });
    }
    tell({ type: "update", budget, timeoutMs, egress: !!egress });
    // A turn that is under way follows at once. With a smaller budget it stops, and goes on with its new share if it has one.
    const changeTry = async (index: number): Promise<void> => {
      const sandbox = sandboxes.find(`try-${index}`);
      const step = stepOfTry(state(), index);
      const isOver = step?.do === "turn" && mayNotSpend(step.limit);
      if (sandbox && (egress || isOver))
        await unlessMissing(sandbox.update({ egress, budget: isOver ? NOTHING_MORE : undefined }));
    };
    await allOf([...state().tries.keys()].map(changeTry));
    return this.#record();
  }

  /** The owner's `monthlyUsd` has changed, so a task that waits for it tries again. */
  quotaChanged(): void {
    this.#services.tell({ type: "quotaChanged" });
  }

  async changeHosts(change: "allowHosts" | "disallowHosts", hosts: string[]): Promise<Task> {
    const { paddock, emit } = this.#services;
    const { place } = this.#spec.value.source;
    if (!place) return this.update({ egress: withHosts(this.#spec.value.sandbox.egress, change, hosts) });
    const egress = await paddock.sandbox(place.sandbox)[change]({ hosts });
    this.#spec.update({ sandbox: { ...this.#spec.value.sandbox, egress } });
    emit({ type: "task.updated" });
    return this.#record();
  }

  deliver({ try: index, revision, ...settings }: DeliveryByHand): Task {
    this.#requireRepository();
    this.#services.tell({ type: "deliver", try: index, revision, settings });
    return this.#record();
  }

  /** A repeat changes nothing. */
  withdraw(message: string): Task {
    const { records, tell, emit } = this.#services;
    if (records.message(message)?.standing === "withdrawn") return this.#record();
    tell({ type: "withdraw", message });
    records.setStanding(message, "withdrawn");
    emit({ type: "task.withdrawn", id: message });
    return this.#record();
  }

  /** A prompt that is queued, on its way or heard stays as it is, so a repeat changes nothing. */
  resend(id: string): Task {
    const { records, tell, emit } = this.#services;
    const stored = records.message(id);
    if (!stored) throw new PaddockError("not_found", `This task has no prompt ${JSON.stringify(id)}.`);
    if (!this.#record().unheardMessages.some((each) => each.id === id && each.status !== "starting"))
      return this.#record();
    tell({ type: "message", message: { id, mode: stored.mode } });
    records.setStanding(id, "sent");
    emit({ type: "task.message", id, prompt: stored.prompt });
    return this.#record();
  }

  cancel(): Task {
    this.#services.tell({ type: "cancel" });
    return this.#record();
  }

  close(): Task {
    this.#services.tell({ type: "close" });
    return this.#record();
  }

  #requireRepository(): void {
    const { state, spec } = this.#services;
    if (spec().source.place) {
      throw new PaddockError(
        "invalid_argument",
        "This task works in place, and delivers nothing. Push from its sandbox.",
      );
    }
    if (state().base?.url ?? spec().source.repo) return;
    throw new PaddockError(
      "invalid_argument",
      "This task has no repository to push to. Read its diff, and apply that.",
    );
  }
}
