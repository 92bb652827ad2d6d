import type { JSX } from "preact";
import type { TranscriptEntry } from "../../protocol/sessions/events.ts";
import type { Turn } from "../../protocol/sessions/turn.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { useSandbox } from "./context.ts";

interface Props {
  readonly turn: Turn;
  readonly isLast: boolean;
  readonly entries: TranscriptEntry[];
}

/** What can be done next about a turn. Each key is made from the turn's id, so two windows also act once. */
export function TurnActions({ turn: { id, session, status, mode }, isLast, entries }: Props): JSX.Element | null {
  const { sandbox, canWrite } = useSandbox();
  if (!canWrite) return null;
  if (status === "queued") {
    return <ActionButton run={() => sandbox.cancelTurn({ session, turn: id })}>Withdraw</ActionButton>;
  }
  if (isLast && status === "done" && mode === "plan") {
    const build = { session, mode: "build", prompt: "Carry out the plan.", idempotencyKey: `build-${id}` } as const;
    return (
      <ActionButton kind="primary" run={() => sandbox.submitTurn(build)}>
        Carry out the plan
      </ActionButton>
    );
  }
  const first = entries.find((entry) => entry.turn === id);
  const isWhole = first?.type === "message" && first.role === "user" && !first.truncated && !first.images;
  if (!isLast || status !== "failed" || !isWhole) return null;
  const again = { session, mode, prompt: first.text, idempotencyKey: `again-${id}` };
  return (
    <ActionButton icon="refresh" run={() => sandbox.submitTurn(again)}>
      Send again
    </ActionButton>
  );
}
