import { turnOutcome } from "../../protocol/daemon/agents.ts";
import type { FailureCode, TurnEnding } from "../../protocol/sessions/turn.ts";
import type { Settlement } from "../machine/harness.ts";
import type { StopReason } from "../machine/transitions.ts";
import type { Progress } from "./turn-table.ts";

export function failure(code: FailureCode, reason: string): TurnEnding {
  return { status: "failed", code, reason };
}

export const CANCELLED: TurnEnding = { status: "cancelled", reason: "The turn was cancelled." };

const LOST = failure("container_lost", "The sandbox's container was lost. The session can go on with a new turn.");

export const ENDING_ON_STOP: Readonly<Record<StopReason, TurnEnding>> = {
  lost: LOST,
  slept: failure("sandbox_slept", "The sandbox slept before the turn ended. The session can go on with a new turn."),
  rolled_back: failure("container_lost", "The turn was lost when the sandbox was rolled back to a checkpoint."),
  deleted: failure("container_lost", "The turn was lost when the sandbox was deleted."),
};

export function timedOut(timeoutMs: number): TurnEnding {
  return { status: "timed_out", reason: `The turn ran for over ${timeoutMs} ms. Give it a larger timeoutMs.` };
}

/** How a turn ends, given what the daemon or the harness said of it. */
export function endingOf(settled: Settlement, { stopping }: Progress, budgetRefusal: string | undefined): TurnEnding {
  if (settled.status === "unanswered") {
    const reason = String(settled.reason);
    return stopping ?? (reason.startsWith("container_") ? LOST : failure("agent_error", reason));
  }
  const { status, answer, ...result } = turnOutcome.parse(JSON.parse(String(settled.text)));
  // A turn that got to its end is done, even if a cancel was on its way.
  if (status === "done") return { ...result, status, answer: answer && JSON.parse(answer) };
  const { text, usage } = result;
  if (stopping || status === "stopped") return { text, usage, ...(stopping ?? CANCELLED) };
  const refused = result.code === "provider_error" && budgetRefusal && failure("budget_exceeded", budgetRefusal);
  return { ...result, status, ...refused };
}
