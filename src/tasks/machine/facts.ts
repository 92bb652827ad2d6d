import type { Budget, Cost } from "../../protocol/cost.ts";
import type { TurnEnding } from "../../protocol/sessions/turn.ts";
import type { DeliverySettings } from "../../protocol/tasks/creation.ts";
import type { Delivery } from "../../protocol/tasks/task.ts";
import type { Base, CatchUp, Check, Failure, Message, Review, Revision, Round, Try, Work } from "./state.ts";

/** What each kind of step reports when it has been done. */
export interface StepResults {
  prepare: { base: Base } | { blocked: Failure };
  open: { sandbox: string; session: string; wasRestored: boolean };
  merge: { conflicts: readonly string[] };
  turn: Pick<TurnEnding, "status" | "code" | "reason"> & { endedAt: string; hasText: boolean } & Pick<
      Round,
      "monthSpentUntil"
    >;
  /** `lost` if a crash took back some of the turn's work. */
  collect: { revision: Omit<Revision, "lineage"> } | "lost";
  baseline: { check: Check };
  check: { check: Check; review: Review; tree?: string | undefined };
  compare: { catchUp?: CatchUp | undefined };
  deliver: { delivery: Delivery } | { catchUp: CatchUp } | { blocked: Failure };
  release: null;
  /** A base that can be made again from its repository is not kept. */
  expire: { baseKept: boolean };
}

type Done = { [Kind in Work["do"]]: { type: "done"; step: string; do: Kind; result: StepResults[Kind] } }[Work["do"]];

/** What the runner reports of a step. */
export type Report =
  | Done
  | { type: "failed"; step: string; failure: Failure }
  | { type: "queued"; step: string; queued: boolean }
  | { type: "pushed"; step: string; delivery: Delivery }
  | { type: "agentStarted"; step: string }
  | { type: "waitsFor"; step: string; waitsFor: Try["waitsFor"] };

/** What a caller asks for, and what the clock and the meter say. */
export type Command =
  | { type: "message"; message: Message }
  | { type: "deliver"; try?: number | undefined; revision?: string | undefined; settings: DeliverySettings }
  | { type: "check"; fixes: number; isNewCommand: boolean }
  | { type: "delivery"; settings: DeliverySettings }
  | { type: "withdraw"; message: string }
  | { type: "cancel" | "close" }
  | { type: "update"; budget?: Budget | null | undefined; timeoutMs?: number | null | undefined; egress: boolean }
  | { type: "metered"; try: number; cost: Cost }
  | { type: "quotaChanged" }
  | { type: "tick" };

export type Fact = Report | Command;
