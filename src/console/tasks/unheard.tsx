import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TaskEvent, TaskTranscriptEntry } from "../../protocol/tasks/events.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { useTask } from "./context.ts";

/** A transcript cuts a long prompt, so only its start is looked for there. */
const MATCHED_CHARS = 500;

export type SentMessage = Extract<TaskEvent, { type: "task.message" }>;
type Events = AsyncIterable<TaskEvent>;

/** The prompts among the events that pass through `noting`. Until an agent hears one, it is in no transcript. */
export function useSentMessages(): [sent: SentMessage[], noting: (events: Events) => Events] {
  const [sent, setSent] = useState<SentMessage[]>([]);
  async function* noting(events: Events): Events {
    for await (const event of events) {
      if (event.type === "task.message") setSent((all) => [...all.filter(({ id }) => id !== event.id), event]);
      yield event;
    }
  }
  return [sent, noting];
}

/** The prompts that are queued, are on their way to the agent, or were dropped when the task stopped. */
export function Unheard({ sent, entries }: { sent: SentMessage[]; entries: TaskTranscriptEntry[] }): JSX.Element {
  const { paddock, task, canWrite } = useTask();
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
  // One that was sent again is shown once.
  const unheard = unqueued.filter(
    (message) => !isHeard(message) && sent.findLast(({ prompt }) => prompt === message.prompt) === message,
  );
  return (
    <>
      {unheard.map((message) => {
        const isOnItsWay = !hasSettled(task) && message === unqueued.at(-1);
        const again = { id, mode, prompt: message.prompt, idempotencyKey: `again-${message.id}` };
        return (
          <Message key={message.id} prompt={message.prompt} standing={isOnItsWay ? "Not yet started" : "Not sent"}>
            {canWrite && !isOnItsWay && (
              <ActionButton icon="refresh" run={() => paddock.followUpTask(again)}>
                Send again
              </ActionButton>
            )}
          </Message>
        );
      })}
      {queuedMessages.map((message) => (
        <Message key={message.id} prompt={message.prompt} standing="Queued" />
      ))}
    </>
  );
}

interface MessageProps {
  readonly prompt: string;
  readonly standing: string;
  readonly children?: JSX.Element | false;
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
