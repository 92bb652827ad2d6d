import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { count, dollars, runningTime } from "../../protocol/quantities.ts";
import type { TranscriptEntry } from "../../protocol/sessions/events.ts";
import type { Turn } from "../../protocol/sessions/turn.ts";
import type { Progress } from "../state/feed.ts";
import { Button } from "../ui/button.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice } from "../ui/states.tsx";
import { wordsFor } from "../ui/words.ts";
import { Entries } from "./entries.tsx";

const TURNS_AT_A_TIME = 20;

interface Props {
  readonly entries: TranscriptEntry[];
  readonly progress: Progress;
  /** With them, each turn says how it stands. Without, a turn counts as running while it has progress. */
  readonly turns?: Turn[];
  /** The agent waits for an answer, and so is not working. */
  readonly waiting: boolean;
  readonly actionsFor?: (turn: Turn) => ComponentChildren;
}

/** A session's conversation, or that of a task's try. Put it in a `Tail`. */
export function Transcript({ entries, progress, turns, waiting, actionsFor }: Props): JSX.Element {
  const [shown, setShown] = useState(TURNS_AT_A_TIME);
  const turnById = new Map(turns?.map((turn) => [turn.id, turn]));
  const entriesOf = Map.groupBy(entries, ({ turn }) => turn);
  // A fork's transcript begins with turns that are not its own.
  const order = [...[...entriesOf.keys()].filter((id) => !turnById.has(id)), ...turnById.keys()];
  return (
    <>
      {order.length > shown && <Button onClick={() => setShown(shown + TURNS_AT_A_TIME)}>Show earlier turns</Button>}
      {order.slice(-shown).map((id) => {
        const [turn, own = []] = [turnById.get(id), entriesOf.get(id)];
        const live = turns ? turn?.status === "running" : id in progress.value;
        return (
          <article key={id} class="turn">
            {turn?.prompt !== undefined && (
              <p class="prompt unsent verbatim">
                {turn.prompt}
                {turn.promptTruncated && "…"}
              </p>
            )}
            <Entries entries={own} live={live} />
            {live && <Working turn={id} entries={own} progress={progress} waiting={waiting} />}
            {turn && <Outcome {...turn}>{actionsFor?.(turn)}</Outcome>}
          </article>
        );
      })}
    </>
  );
}

function Working({ turn, entries, progress, waiting }: Props & { turn: string }): JSX.Element {
  const { draft, retrying } = progress.value[turn] ?? {};
  const isStored = entries.some((entry) => entry.type === "message" && entry.id === draft?.id);
  return (
    <>
      {draft && !isStored && <Markdown text={draft.text} />}
      {!waiting && (
        <p class="turn-end">
          <span class="spinner" /> {retrying ? `Trying again: ${retrying}` : "Working…"}
        </p>
      )}
    </>
  );
}

const STATUS_WORDS = { queued: "Queued", done: "Done", cancelled: "Stopped", failed: "Failed", timed_out: "Timed out" };

function Outcome(turn: Turn & { children: ComponentChildren }): JSX.Element | null {
  const { status, mode, reason, usage, startedAt, endedAt, children } = turn;
  if (status === "running") return null;
  const facts = [
    status === "cancelled" && !startedAt ? "Withdrawn" : STATUS_WORDS[status],
    mode === "plan" && "plan only",
    startedAt && endedAt && runningTime(Date.parse(endedAt) - Date.parse(startedAt)),
    usage && `${count(usage.inputTokens + usage.outputTokens)} tokens`,
    usage?.costUsd && dollars(usage.costUsd),
  ];
  return (
    <>
      {reason && status !== "cancelled" && <Notice tone="bad">{wordsFor(reason)}</Notice>}
      <div class="turn-end">
        <span class="grow">{facts.filter(Boolean).join(" · ")}</span>
        {children}
      </div>
    </>
  );
}
