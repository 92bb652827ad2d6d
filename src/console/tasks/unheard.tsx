import type { JSX } from "preact";
import type { WaitingMessage } from "../../protocol/tasks/task.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { useTask } from "./context.ts";

const STANDINGS = { queued: "Queued", starting: "Not yet started", withdrawn: "Withdrawn", dropped: "Not sent" };

/** The prompts that are in no transcript, as no agent has heard them. */
export function Unheard(): JSX.Element {
  const { unheardMessages, queuedMessages } = useTask().task;
  const all = [...unheardMessages, ...queuedMessages.map((each) => ({ ...each, status: "queued" as const }))];
  return (
    <>
      {all.map((each) => (
        <Message key={each.id} {...each} />
      ))}
    </>
  );
}

function Message({
  id: message,
  prompt,
  mode,
  status,
}: WaitingMessage & { status: keyof typeof STANDINGS }): JSX.Element {
  const { paddock, task } = useTask();
  const which = { id: task.id, message };
  return (
    <article class="turn">
      <p class="prompt unsent verbatim">{prompt}</p>
      <div class="turn-end end">
        {STANDINGS[status]}
        {mode === "plan" && " · plan only"}
        {status === "queued" && <ActionButton verb="Withdraw" run={() => paddock.withdrawFollowUp(which)} />}
        {(status === "withdrawn" || status === "dropped") && (
          <ActionButton verb="Send again" icon="refresh" run={() => paddock.resendFollowUp(which)} />
        )}
      </div>
    </article>
  );
}
