import * as z from "zod";
import { unlessAbsent } from "../github/ask.ts";
import type { Job } from "../objects/jobs.ts";
import type { Actor } from "../protocol/actor.ts";
import type { Automation, AutomationInput, AutomationRun } from "../protocol/api/automations.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime, type Page, type Paging } from "../protocol/fields.ts";
import { hasSettled, type Task } from "../protocol/tasks/task.ts";
import { nextTime } from "./cron.ts";
import type { Definition, Definitions } from "./definitions.ts";
import type { Runs } from "./runs.ts";
import { isTemporary, type Services } from "./services.ts";
import type { Spending } from "./spending.ts";
import { type Creation, Skip, type Work } from "./work.ts";

type Needs = Services & {
  readonly definitions: Definitions;
  readonly runs: Runs;
  readonly spending: Spending;
  readonly work: Work;
};

/** What callers do with automations, and the job that runs each schedule. */
export class Catalog {
  readonly #needs: Needs;
  readonly #schedule: Job;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#schedule = needs.jobs.define("schedule", (name) => this.#runIfDue(name));
  }

  list(): Automation[] {
    return this.#needs.definitions.list().map((each) => this.#describe(each));
  }

  get(name: string): Automation {
    return this.#describe(this.#needs.definitions.get(name));
  }

  async put(input: AutomationInput): Promise<Automation> {
    const { name, on } = input;
    const dueAt = on.cron === undefined ? undefined : nextTime(on.cron, on.timeZone, Date.now());
    const definition = { ...input, dueAt, updatedAt: isoTime(Date.now()) };
    this.#needs.definitions.put(definition);
    await (dueAt ? this.#schedule.schedule(dueAt, name) : this.#schedule.cancel(name));
    return this.#describe(definition);
  }

  async remove(name: string): Promise<void> {
    this.#needs.definitions.remove(name);
    this.#needs.runs.removeAll(name);
    await this.#schedule.cancel(name);
  }

  runs(name: string, paging: Paging): Page<AutomationRun> {
    return this.#needs.runs.list(this.#needs.definitions.get(name).name, paging);
  }

  /** A person who asks for a run has seen the last one's pull request, so that does not hold it back. */
  async runNow(name: string, call: { id: string; actor: Actor }, prompt: string | undefined): Promise<Task> {
    const automation = this.#needs.definitions.get(name);
    const creation = await this.#creationFor(automation, prompt);
    const admit = async (): Promise<void> => void (automation.on.cron && (await this.#requireLastSettled(name)));
    return this.#needs.work.start(automation, { ...call, cause: "by hand", creation, admit });
  }

  /** However many times have passed while Paddock was down, this runs once, and the next time is counted from now. */
  async #runIfDue(name: string): Promise<number | undefined> {
    const { definitions, work, refused } = this.#needs;
    const automation = definitions.find(name);
    if (!automation?.on.cron || !automation.dueAt || automation.dueAt > Date.now()) return automation?.dueAt;
    const start = {
      id: `${name}-${automation.dueAt}`,
      cause: "schedule",
      creation: await this.#creationFor(automation),
      admit: async () => this.#requirePullRequestClosed(await this.#requireLastSettled(name)),
    };
    await work.start(automation, start).catch((error: unknown) => {
      if (error instanceof Skip) refused({ automation: name }, "Run on schedule", error);
      // A refusal is in the list of runs. After anything else the job runs again.
      if (isTemporary(error)) throw error;
    });
    // It may have been replaced or deleted meanwhile.
    const current = definitions.find(name);
    if (current?.dueAt !== automation.dueAt) return current?.dueAt;
    const dueAt = nextTime(automation.on.cron, automation.on.timeZone, Date.now());
    definitions.put({ ...current, dueAt });
    return dueAt;
  }

  async #creationFor({ on, task }: Definition, more?: string): Promise<Creation> {
    const prompt = [task.prompt, more].filter(Boolean).join("\n\n");
    if (!prompt) throw new PaddockError("invalid_argument", "prompt: is needed, as this automation has none.");
    const url = on.github ? (await this.#needs.github()).urlOf(on.github.repo) : task.repo?.url;
    const { deliver = on.github ? "pull_request" : "diff" } = task;
    return { ...task, prompt, deliver, repo: url ? { ...task.repo, url } : undefined };
  }

  /** The last run's task, which must not be at work or waiting. */
  async #requireLastSettled(name: string): Promise<Task | undefined> {
    const id = this.#needs.spending.latest(name);
    const task = id ? await this.#needs.work.read(id) : undefined;
    if (!task || hasSettled(task)) return task;
    throw new Skip("conflict", `The last run is still open: its task ${task.id} is ${task.status}.`);
  }

  async #requirePullRequestClosed(task: Task | undefined): Promise<void> {
    const pull = task?.delivery?.pullRequest;
    if (!pull) return;
    const [, account, name] = new URL(task.repo?.url ?? pull.url).pathname.split("/");
    const github = await this.#needs.github();
    const found = await unlessAbsent(
      github.ask(`/repos/${account}/${name}/pulls/${pull.number}`, z.object({ state: z.string() })),
    );
    if (found?.state === "open") throw new Skip("conflict", `The last run is still open: ${pull.url}`);
  }

  #describe({ dueAt, ...definition }: Definition): Automation {
    const { runs, spending } = this.#needs;
    return {
      ...definition,
      nextRunAt: dueAt ? isoTime(dueAt) : undefined,
      lastRun: runs.list(definition.name, { limit: 1 }).items[0],
      today: spending.today(definition.name),
    };
  }
}
