import type { PaddockClient } from "../client/client.ts";
import type { RuleBook } from "../policy/rule.ts";
import type { Actor } from "../protocol/actor.ts";
import type { CheckSettings } from "../protocol/tasks/creation.ts";
import type { TaskEventBody } from "../protocol/tasks/events.ts";
import type { TaskCode } from "../protocol/tasks/task.ts";
import type { RemoteRegistry } from "../registry/registry.ts";
import type { TaskFiles } from "./files.ts";
import type { Fact } from "./machine/facts.ts";
import type { Base, Step, TaskState } from "./machine/state.ts";
import type { TaskRecords } from "./records.ts";
import type { TaskSpec } from "./spec.ts";

/** What every part of a task stands on. */
export interface TaskServices {
  /** The public API, with the owner's authority. */
  readonly paddock: PaddockClient;
  /** The same, on record as `actor`. By default that is whoever asked for the task. */
  paddockAs(actor: Actor | undefined): PaddockClient;
  readonly registry: RemoteRegistry;
  readonly records: TaskRecords;
  readonly files: TaskFiles;
  spec(): TaskSpec;
  /** Gives a task that had no check one. */
  setCheck(check: CheckSettings): void;
  state(): TaskState;
  ruleBook(): Promise<RuleBook>;
  /** Gives the state machine a fact. Like `emit`, it is stored with whatever else is written before the next `await`. */
  tell(fact: Fact): void;
  emit(event: TaskEventBody): void;
}

/** One step being carried out. It may be run again from its start at any point, and must then repeat nothing. */
export interface StepRun<Kind extends Step["do"] = Step["do"]> {
  readonly step: Step & { readonly do: Kind };
  /** Aborted when the state machine no longer wants the step. */
  readonly signal: AbortSignal;
}

/** A failure that another attempt would not mend. */
export class StepFailure extends Error {
  readonly code: TaskCode;

  constructor(code: TaskCode, reason: string) {
    super(reason);
    this.code = code;
  }
}

export function baseOf({ base }: TaskState): Base {
  if (!base) throw new Error("A step that needs the base was started before it was prepared.");
  return base;
}

export function checkpointOf(state: TaskState): string {
  const { checkpoint } = baseOf(state);
  if (!checkpoint) throw new Error("A step that needs a copy of the base was started for a task that has none.");
  return checkpoint;
}

/** The branch that the task delivers to. */
export function branchOf({ state, spec }: TaskServices): string {
  const { delivery, settings } = state();
  return delivery?.branch ?? settings.delivery.branch?.replace(/^refs\/heads\//, "") ?? `paddock/${spec().id}`;
}
