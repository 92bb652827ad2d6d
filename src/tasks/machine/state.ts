import type { Budget, Cost } from "../../protocol/cost.ts";
import type { Additions } from "../../protocol/environment/environment.ts";
import type { DeliverySettings } from "../../protocol/tasks/creation.ts";
import type { ChangeCounts, CheckResult, Delivery, Flag, TaskCode, TaskStatus } from "../../protocol/tasks/task.ts";

// All that the state machine remembers. It is stored as one JSON value, so prompts, diffs and output are kept
// elsewhere and only named here.

/** The commit of a base that is in no repository, or in an empty one. */
export const NO_COMMIT = "0".repeat(40);

/** The prepared machine that every try, check and delivery is a fork of. */
export interface Base {
  /** A task that works in place takes one only for its check. */
  readonly checkpoint?: string | undefined;
  /** The checkout's top folder. */
  readonly path: string;
  readonly commit: string;
  /** The branch that `commit` came from, if it was one. */
  readonly branch?: string | undefined;
  /** Where it can be pushed to. */
  readonly url?: string | undefined;
}

/** Where a diff stands in the repository's history. */
export interface Lineage {
  /** The commit that the diff is against. */
  readonly base: string;
  /** The parents of the commit that will deliver it. The first is the tip of the task's branch, once there is one. */
  readonly parents: readonly [string, ...string[]];
}

/** Other people's changes, those between two commits, that the work must take in. */
export interface CatchUp {
  readonly of: "branch" | "base";
  readonly from: string;
  readonly to: string;
  /** What the work's lineage is afterwards. */
  readonly lineage: Lineage;
}

export type Check = Omit<CheckResult, "output">;

/** What a diff comes to. The agent's sandbox says so first, and the check's clean fork has the last word. */
export interface Review {
  readonly changes: ChangeCounts;
  /** Binary files and changed lines, not counting tests that were added. */
  readonly weight: { readonly binaryFiles: number; readonly lines: number };
  readonly flags: readonly Flag[];
}

/** The id of the revision of a try that has no diff, as after a plan. Nothing is stored under it. */
export const NO_REVISION = "none";

export const NO_WORK = {
  id: NO_REVISION,
  changes: { files: 0, additions: 0, deletions: 0 },
  weight: { binaryFiles: 0, lines: 0 },
  flags: [],
} as const;

/** A try's work at one moment. Its patch is in R2, under its id. */
export interface Revision extends Review {
  readonly id: string;
  readonly at: string;
  /** Why it cannot be delivered, such as a merge that was left half done. */
  readonly problem?: string | undefined;
  /** The packages and tools that the agent had asked for. */
  readonly added?: Additions | undefined;
  lineage: Lineage;
  /** The turn whose last message describes it. */
  answer?: string | undefined;
  /** The commit's message, if a person gave one to deliver it. It outlasts a delivery that fails. */
  message?: string | undefined;
  check?: Check | undefined;
  /** The id of the git tree that was checked. */
  tree?: string | undefined;
}

export interface Message {
  readonly id: string;
  readonly mode: "build" | "plan";
}

/** What an agent is asked in its next turn. Each field is one part of the prompt. */
export interface Prompt {
  readonly message?: string | undefined;
  readonly failedCheck?: Check | undefined;
  readonly problem?: string | undefined;
  /** Others' commits have been merged into the workspace, leaving conflicts in these files. */
  readonly caughtUp?: { readonly of: CatchUp["of"]; readonly conflicts: readonly string[] } | undefined;
  /** The workspace went back to the base, and was given the best revision again. */
  readonly wasRestored?: boolean | undefined;
  /** Why the last turn on this prompt was cut short. */
  readonly resumedAfter?: TaskCode | undefined;
}

export interface Failure {
  readonly code: TaskCode;
  readonly reason: string;
}

/** What a try does next. `finished` also stands for one that has no part in this round. */
type Stage = "compare" | "open" | "merge" | "turn" | "collect" | "check" | "finished";

export interface Try {
  stage: Stage;
  sandbox?: string | undefined;
  session?: string | undefined;
  cost: Cost;
  prompt?: Prompt | undefined;
  catchUp?: CatchUp | undefined;
  /** Files that a catch-up left conflicts in, until a revision without them is collected. */
  conflicts: readonly string[];
  /** The newest revision. */
  latest?: Revision | undefined;
  /** The best revision that a turn of this round completed. */
  result?: Revision | undefined;
  /** The revision that was to be delivered when a catch-up began. It stands if the catch-up comes to nothing. */
  beforeCatchUp?: Revision | undefined;
  /** The workspace holds something else than `latest`, and is put back before it is next used. */
  needsRestore: boolean;
  /** Its session has completed no turn, and so knows nothing of earlier prompts. */
  isNewSession: boolean;
  /** When the turn ended whose work is being collected. */
  turnEndedAt?: string | undefined;
  /** That turn ended well. Its prompt is kept until its work is safe, in case a crash takes the work back. */
  completedPrompt?: boolean | undefined;
  /** The last turn that ended with a message. */
  answer?: string | undefined;
  checks: Check[];
  /** Requests that wait for a person. */
  waitsFor?: "approval_needed" | "answer_needed" | undefined;
  /** How often a failed check has gone back to its agent in this round. */
  fixes: number;
  /** How often in a row its prompt was given again, after a crash or a sleep. */
  resumptions: number;
  failure?: Failure | undefined;
  cancelled: boolean;
}

export type Outcome = { readonly status: "done" | "cancelled" } | ({ readonly status: "failed" } & Failure);

/** The work that one prompt, or one delivery by hand, sets off. */
export interface Round {
  readonly mode: Message["mode"];
  /** A person has asked for the delivery. Their consent is to the diff that they saw, so it ends at an agent's turn. */
  byHand?: (Pick<DeliverySettings, "message" | "allowCiChanges"> & { readonly waivesCheck: boolean }) | undefined;
  catchUps: number;
  /** An agent has been heard from, so the baseline no longer competes with its start. */
  agentStarted: boolean;
  /** Why it cannot go on until a person acts. */
  blocked?: Failure | undefined;
  /** The owner's `monthlyUsd` is spent. No turn starts until this time, when the month ends, or until the quota changes. */
  monthSpentUntil?: number | undefined;
  /** Once it is known, only clearing up is left. */
  outcome?: Outcome | undefined;
  /** The sandboxes that the outcome makes useless have been let go. */
  isReleased?: boolean | undefined;
}

export interface Settings {
  /** Its one try works in the caller's own sandbox, which it may not put to sleep, wake again or roll back. */
  readonly inPlace?: boolean;
  hasCheck: boolean;
  fixes: number;
  budget: Budget | null;
  timeoutMs: number | null;
  delivery: DeliverySettings;
}

export interface Status {
  readonly status: TaskStatus;
  readonly code?: TaskCode | undefined;
  readonly reason?: string | undefined;
}

/** What a step is to do. */
export type Work =
  | { readonly do: "prepare" | "baseline" | "expire" }
  | { readonly do: "compare" | "open" | "merge" | "collect" | "check" | "deliver"; readonly try: number }
  | {
      readonly do: "turn";
      readonly try: number;
      /** What the try may have used in all when the turn ends. */
      limit: Budget | null;
      readonly timeoutMs?: number | undefined;
      /** The owner's quota has changed meanwhile, so the turn's word that it is spent may be out of date. */
      quotaChanged?: true;
    }
  /** Puts the sandboxes of the tries in `keep` to sleep, and deletes every other. */
  | { readonly do: "release"; readonly keep: readonly number[] };

/** Its id is the idempotency key of all that it does. It is `queued` while it waits for room in the owner's quota. */
export type Step = Work & { readonly id: string; queued: boolean };

export interface TaskState {
  readonly format: 1;
  readonly settings: Settings;
  shown: Status;
  /** Of the latest prompt that was taken up. */
  mode: Message["mode"];
  base?: Base | undefined;
  baseline?: Check | undefined;
  readonly tries: Try[];
  best?: number | undefined;
  delivery?: Delivery | undefined;
  /** The branch has commits of other people's. */
  branchIsShared: boolean;
  /** What people have lately pushed to the branch, which the work has taken in. */
  pushes: Pick<CatchUp, "from" | "to">[];
  /** Prompts that have not been taken up, oldest first. */
  messages: Message[];
  round?: Round | undefined;
  /** What is being done. The runner keeps each of these going until its fact comes. */
  steps: Step[];
  stepCount: number;
  /** What the task still occupies: machines that may be awake, a sleeping sandbox, or only its records. */
  holds: "machines" | "sandbox" | "records";
  /** Its sandbox is to go as soon as it has settled, and not after the usual time. */
  isClosed?: true;
  /** The time that counts against `timeoutMs`, up to `changedAt`. */
  workedMs: number;
  changedAt: number;
}
