import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TaskEvent, TaskTranscriptEntry } from "../../protocol/tasks/events.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { isMissing } from "../state/connection.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { useTask } from "./context.ts";

/** A transcript cuts a long prompt, so only its start is looked for there. */
const MATCHED_CHARS = 500;

export type SentMessage = Extract<TaskEvent, { type: "task.message" }> & { readonly isWithdrawn?: boolean };
type Events = AsyncIterable<TaskEvent>;

/** The prompts among the events that pass through `noting`. Until an agent hears one, it is in no transcript. */
export function useSentMessages(): [sent: SentMessage[], noting: (events: Events) => Events] {
  const [sent, setSent] = useState<SentMessage[]>([]);
  async function* noting(events: Events): Events {
    for await (const event of events) {
      if (event.type === "task.message") setSent((all) => [...all.filter(({ id }) => id !== event.id), event]);
      if (event.type === "task.withdrawn")
        setSent((all) => all.map((each) => (each.id === event.id ? { ...each, isWithdrawn: true } : each)));
      yield event;
    }
  }
  return [sent, noting];
}

/** The prompts that are queued, are on their way to the agent, or were withdrawn or dropped. */
export function Unheard({ sent, entries }: { sent: SentMessage[]; entries: TaskTranscriptEntry[] }): JSX.Element {
  const { paddock, task } = useTask();
  const { id, mode, queuedMessages } = task;
  const isHeard = ({ prompt, at }: SentMessage): boolean =>
    entries.some(
      (entry) =>
        entry.type === "message" &&
        entry.role === "user" &&
        entry.at >= at &&
        entry.text.includes(prompt.slice(0, MATCHED_CHARS)),
    );
  const unqueued = sent.filter((message) => !queuedMessages.some((each) => each.id === message.id));
  const newest = unqueued.findLast(({ isWithdrawn }) => !isWithdrawn);
  // One that was sent again is shown once.
  const unheard = unqueued.filter(
    (message) => !isHeard(message) && sent.findLast(({ prompt }) => prompt === message.prompt) === message,
  );
  async function withdraw(message: string): Promise<void> {
    try {
      await paddock.withdrawFollowUp({ id, message });
    } catch (error) {
      // A call whose reply was lost has withdrawn it already.
      const events = isMissing(error) ? await paddock.taskEvents({ id, after: task.cursor, follow: false }) : [];
      for await (const event of events) if (event.type === "task.withdrawn" && event.id === message) return;
      throw error;
    }
  }
  return (
    <>
      {unheard.map((message) => {
        // The record may be older than the message.
        const isOnItsWay = message === newest && (!hasSettled(task) || message.cursor > task.cursor);
        const standing = isOnItsWay ? "Not yet started" : message.isWithdrawn ? "Withdrawn" : "Not sent";
        const again = { id, mode, prompt: message.prompt, idempotencyKey: `again-${message.id}` };
        return (
          <Message key={message.id} prompt={message.prompt} standing={standing}>
            {!isOnItsWay && <ActionButton verb="Send again" icon="refresh" run={() => paddock.followUpTask(again)} />}
          </Message>
        );
      })}
      {queuedMessages.map((message) => (
        <Message key={message.id} prompt={message.prompt} standing="Queued">
          <ActionButton verb="Withdraw" run={() => withdraw(message.id)} />
        </Message>
      ))}
    </>
  );
}

interface MessageProps {
  readonly prompt: string;
  readonly standing: string;
  readonly children: JSX.Element | false;
}

function Message({ prompt, standing, children }: MessageProps): JSX.Element {
  return (
    <article class="turn">
      <p class="prompt unsent verbatim">{prompt}</p>
      <div class="turn-end end">
        {standing}
        {children}
      </div>
    </article>
  );
}
