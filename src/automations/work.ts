import { isDeepStrictEqual } from "node:util";
import { Mutex } from "async-mutex";
import type { PaddockClient } from "../client/client.ts";
import { unlessMissing } from "../objects/calls.ts";
import type { Actor } from "../protocol/actor.ts";
import { AUTOMATION_LABEL } from "../protocol/api/automations.ts";
import {
  type Amounts,
  amountsOf,
  type Budget,
  costOf,
  describeAmount,
  difference,
  mapBudget,
  smallerOf,
  spentUnit,
  sum,
} from "../protocol/cost.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { plural } from "../protocol/quantities.ts";
import { hasSettled, type Task } from "../protocol/tasks/task.ts";
import type { Definition } from "./definitions.ts";
import type { Runs } from "./runs.ts";
import { isTemporary, type Services } from "./services.ts";
import type { Spending } from "./spending.ts";

const RUN_LABEL = "paddock/run";

export type Creation = Parameters<PaddockClient["createTask"]>[0];

/** A refusal that is no fault: a cap is reached, or the last run is still open. */
export class Skip extends PaddockError {}

interface Call {
  /** A repeat with the same id does nothing more. */
  readonly id: string;
  readonly actor?: Actor | undefined;
}

interface Start extends Call {
  readonly cause: string;
  readonly creation: Creation;
  /** Throws if the run is not to start after all. */
  admit?(): Promise<void>;
}

type Needs = Pick<Services, "paddock"> & { readonly runs: Runs; readonly spending: Spending };

/** Starts and steers tasks within an automation's caps. */
export class Work {
  readonly #needs: Needs;
  /** Two calls must not both be promised the last of a cap. */
  readonly #admitting = new Mutex();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** The task as it is now, with its cost counted. Undefined if it has been deleted. */
  async read(id: string): Promise<Task | undefined> {
    const { paddock, spending } = this.#needs;
    const task = await unlessMissing(paddock().getTask({ id }));
    if (task) spending.note(task);
    else spending.forget(id);
    return task;
  }

  /** Lists the run, whether it starts a task or is refused. */
  start(automation: Definition, start: Start): Promise<Task> {
    const { runs, spending } = this.#needs;
    const { id, cause } = start;
    return this.#admitting.runExclusive(async () => {
      try {
        const task = (await this.#startedBy(id)) ?? (await this.#create(automation, start));
        spending.count(automation.name, task, id);
        runs.add(automation.name, { id, cause, status: "started", task: task.id });
        return await this.#limitBudget(automation, task);
      } catch (error) {
        const status = error instanceof Skip ? "skipped" : "failed";
        if (!isTemporary(error)) runs.add(automation.name, { id, cause, status, reason: messageOf(error) });
        throw error;
      }
    });
  }

  /** With no automation, only the task's own budget bounds it. */
  followUp(automation: Definition | undefined, task: Task, { id, actor }: Call, prompt: string): Promise<void> {
    const { paddock, spending } = this.#needs;
    return this.#admitting.runExclusive(async () => {
      if (automation) {
        spending.count(automation.name, task);
        await this.#requireBudget(automation, task.id);
        await this.#limitBudget(automation, task);
      }
      const caller = paddock({ ...actor, automation: automation?.name });
      spending.note(await caller.followUpTask({ id: task.id, prompt, idempotencyKey: id }));
    });
  }

  /** A restart can come between the making of a task and the keeping of its idempotency key. */
  async #startedBy(run: string): Promise<Task | undefined> {
    const { items } = await this.#needs.paddock().listTasks({ label: [`${RUN_LABEL}=${run}`], limit: 1 });
    return items[0] && this.read(items[0].id);
  }

  async #create(automation: Definition, { id, actor, creation, admit }: Start): Promise<Task> {
    const { name, caps } = automation;
    await admit?.();
    if (this.#needs.spending.today(name).tasks >= caps.tasksPerDay) {
      const cap = plural(caps.tasksPerDay, "task");
      throw new Skip("limit_exceeded", `The automation ${name} has reached its cap of ${cap} a day.`);
    }
    await this.#requireBudget(automation);
    const labels = { ...creation.labels, [AUTOMATION_LABEL]: name, [RUN_LABEL]: id };
    return this.#needs.paddock({ ...actor, automation: name }).createTask({ ...creation, labels, idempotencyKey: id });
  }

  async #requireBudget(automation: Definition, forTask?: string): Promise<void> {
    const unit = spentUnit(await this.#left(automation, forTask), { tokens: 0, usd: 0 });
    if (!unit) return;
    const cap = `its cap of ${describeAmount(dailyBudget(automation)[unit] ?? 0, unit)} a day`;
    const message = `The automation ${automation.name} has spent ${cap}, or promised it to tasks at work.`;
    throw new Skip("budget_exceeded", message);
  }

  /** The budget is what enforces the caps, outside the container. It is only ever lowered. */
  async #limitBudget(automation: Definition, task: Task): Promise<Task> {
    const used = amountsOf(costOf(task.usage));
    const most = mapBudget(await this.#left(automation, task.id), (left, unit) => used[unit] + left);
    const budget = smallerOf(task.budget, most);
    if (isDeepStrictEqual(budget, task.budget)) return task;
    return this.#needs.paddock({ automation: automation.name }).updateTask({ id: task.id, budget });
  }

  /** What is neither spent nor within the budget of another task at work. */
  async #left(automation: Definition, forTask: string | undefined): Promise<Budget> {
    const { spending } = this.#needs;
    const others = spending.unsettled(automation.name).filter((id) => id !== forTask);
    const tasks = await Promise.all(others.map((id) => this.read(id)));
    const promised = tasks.flatMap((task) => (task && !hasSettled(task) ? unspent(task) : []));
    const taken = sum({ tokens: 0, usd: 0 }, [amountsOf(costOf(spending.today(automation.name))), ...promised]);
    return mapBudget(dailyBudget(automation), (cap, unit) => Math.max(cap - taken[unit], 0));
  }
}

function dailyBudget({ caps }: Definition): Budget {
  return { tokens: caps.tokensPerDay, usd: caps.usdPerDay };
}

function unspent({ budget, usage }: Task): Amounts {
  return difference({ tokens: budget?.tokens ?? 0, usd: budget?.usd ?? 0 }, amountsOf(costOf(usage)));
}
