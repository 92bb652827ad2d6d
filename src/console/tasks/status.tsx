import type { JSX } from "preact";
import type { TaskCode, TaskStatus } from "../../protocol/tasks/task.ts";
import { Badge, type Tone } from "../ui/badge.tsx";

const TONES: Partial<Record<TaskStatus, Tone>> = { queued: "idle", waiting: "warn", failed: "bad", cancelled: "idle" };

const WORDS: Partial<Record<TaskCode | TaskStatus, string>> = {
  approval_needed: "needs approval",
  answer_needed: "has a question",
  budget_exceeded: "out of budget",
  egress_denied: "needs a host",
  ci_changes: "needs consent",
  check_failed: "check failed",
  timed_out: "out of time",
  cancelled: "stopped",
};

interface Standing {
  readonly status: TaskStatus;
  readonly code?: TaskCode | undefined;
}

export function statusWords({ status, code }: Standing): string {
  return WORDS[code ?? status] ?? status;
}

/** Of a task or a try. */
export function StatusBadge({ of }: { of: Standing }): JSX.Element {
  return <Badge tone={TONES[of.status] ?? "good"}>{statusWords(of)}</Badge>;
}
