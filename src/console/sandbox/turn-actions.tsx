import type { JSX } from "preact";
import type { TranscriptEntry } from "../../protocol/sessions/events.ts";
import type { Turn } from "../../protocol/sessions/turn.ts";
import { CarryOut } from "../conversation/composer.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { useSandbox } from "./context.ts";

interface Props {
  readonly turn: Turn;
  /** All of the session's. */
  readonly turns: Turn[];
  readonly entries: TranscriptEntry[];
}

/** What can be done next about a turn. Each key is made from the turn's id, so two windows also act once. */
export function TurnActions({ turn, turns, entries }: Props): JSX.Element | null {
  const { sandbox } = useSandbox();
  const { id, session, status, mode } = turn;
  const isLast = id === turns.at(-1)?.id;
  if (status === "running") return null;
  if (status === "queued") {
    return <ActionButton verb="Withdraw" key="withdraw" run={() => sandbox.cancelTurn({ session, turn: id })} />;
  }
  if (isLast && status === "done" && mode === "plan") {
    return <CarryOut plan={id} send={(prompt) => sandbox.submitTurn({ session, ...prompt })} />;
  }

  const first = entries.find((entry) => entry.turn === id);
  const said =
    first?.type === "message" && first.role === "user" && !first.truncated && !first.images ? first.text : "";
  const canResend = turn.prompt === undefined ? said && isLast && status === "failed" : !turn.images;
  const idempotencyKey = `again-${id}`;
  if (!canResend || turns.some((each) => each.idempotencyKey === idempotencyKey)) return null;
  async function resend(): Promise<void> {
    const { prompt = said } = await sandbox.getTurn({ session, turn: id });
    await sandbox.submitTurn({ session, mode, prompt, idempotencyKey });
  }
  return <ActionButton verb="Send again" icon="refresh" run={resend} />;
}
