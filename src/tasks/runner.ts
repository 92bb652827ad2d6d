import { logError } from "../objects/log.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { SECOND_MS } from "../protocol/limits/units.ts";
import type { TaskCode } from "../protocol/tasks/task.ts";
import type { Report, StepResults } from "./machine/facts.ts";
import type { Failure, Step } from "./machine/state.ts";
import type { StepServices } from "./sandboxes.ts";
import { StepFailure, type StepRun } from "./services.ts";
import { baseline, check } from "./steps/check.ts";
import { collect } from "./steps/collect.ts";
import { compare, deliver } from "./steps/deliver.ts";
import { openInPlace, prepareInPlace } from "./steps/in-place.ts";
import { prepare } from "./steps/prepare.ts";
import { expire, release } from "./steps/release.ts";
import { turn } from "./steps/turn.ts";
import { merge, open } from "./steps/workspace.ts";

type Actions = { [Kind in Step["do"]]: (services: StepServices, run: StepRun<Kind>) => Promise<StepResults[Kind]> };
const ACTIONS: Actions = { prepare, open, merge, turn, collect, baseline, check, compare, deliver, release, expire };
const IN_PLACE: Actions = { ...ACTIONS, prepare: prepareInPlace, open: openInPlace };

/** The pauses before each further attempt. A turn that has run for longer than the last of them gets all its attempts back. */
const RETRY_MS = [0.2, 1, 2, 5, 10, 20, 40, 60].map((seconds) => seconds * SECOND_MS);
const TEMPORARY_ERRORS = ["interrupted", "unavailable", "upstream_failed", "save_failed", "internal"];
const REASON_CHARS = 4000;

const FAILURE_OF: Partial<Record<Step["do"], TaskCode>> = {
  prepare: "setup_failed",
  compare: "delivery_failed",
  deliver: "delivery_failed",
};

/** Keeps the state machine's steps running, and reports how each ends. It decides nothing, and stores nothing. */
export class Runner {
  readonly #services: StepServices;
  readonly #running = new Map<string, { readonly stop: AbortController; readonly ended: Promise<void> }>();

  constructor(services: StepServices) {
    this.#services = services;
  }

  /** Starts what is wanted and is not running, and stops what is running and not wanted. */
  follow(steps: readonly Step[]): void {
    const unwanted = [...this.#running].filter(([id]) => !steps.some((step) => step.id === id));
    for (const [, { stop }] of unwanted) stop.abort();
    // A step that was stopped may still be making a sandbox or submitting a turn, which the next must find.
    const quiet = Promise.all(unwanted.map(([, { ended }]) => ended));
    for (const step of steps.filter(({ id }) => !this.#running.has(id))) {
      const stop = new AbortController();
      const ended = quiet.then(() => this.#carryOut({ step, signal: stop.signal }));
      this.#running.set(step.id, { stop, ended: ended.finally(() => this.#running.delete(step.id)) });
    }
  }

  async stop(): Promise<void> {
    this.follow([]);
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  async #carryOut(run: StepRun): Promise<void> {
    try {
      const report = await this.#attempt(run);
      if (!run.signal.aborted) this.#services.tell(report);
    } catch (error) {
      // The step is still in the state, so the task's next heartbeat starts it again.
      if (!run.signal.aborted) logError("a task's step was not recorded", error, { step: run.step.do });
    }
  }

  async #attempt(run: StepRun): Promise<Report> {
    const { step, signal } = run;
    const actions = this.#services.spec().source.place ? IN_PLACE : ACTIONS;
    const action = actions[step.do] as (services: StepServices, run: StepRun) => Promise<unknown>;
    for (let failures = 0; ; failures++) {
      signal.throwIfAborted();
      const startedAt = Date.now();
      try {
        return { type: "done", step: step.id, do: step.do, result: await action(this.#services, run) } as Report;
      } catch (error) {
        signal.throwIfAborted();
        if (step.do === "turn" && Date.now() - startedAt > Math.max(...RETRY_MS)) failures = 0;
        const waitMs = isTemporary(error) ? RETRY_MS[failures] : undefined;
        logError("a task's step failed", error, { task: this.#services.spec().id, step: step.do, waitMs });
        if (waitMs === undefined) return { type: "failed", step: step.id, failure: failureOf(step, error) };
        await scheduler.wait(waitMs, { signal });
      }
    }
  }
}

/** An error with none of Paddock's codes comes from the platform, as when an object is reset, so it is tried again. */
function isTemporary(error: unknown): boolean {
  return !(error instanceof StepFailure) && TEMPORARY_ERRORS.includes(PaddockError.from(error)?.code ?? "internal");
}

function failureOf(step: Step, error: unknown): Failure {
  const code = error instanceof StepFailure ? error.code : (FAILURE_OF[step.do] ?? "sandbox_failed");
  return { code, reason: messageOf(error).slice(0, REASON_CHARS).toWellFormed() };
}
