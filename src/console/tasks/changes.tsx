import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { plural } from "../../protocol/quantities.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { asFollowUp, useComments } from "../diff/comments.ts";
import { TaskDiff } from "../diff/task-diff.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { Download } from "../ui/download.tsx";
import { Empty } from "../ui/states.tsx";
import { useTask } from "./context.ts";
import { Flags } from "./flags.tsx";

export function Changes(): JSX.Element {
  const { paddock, task, shown, index, isBest, canWrite } = useTask();
  const { id } = task;
  const comments = useComments(`${id}.${index}`);
  const latest = useRef(comments);
  latest.current = comments;
  const { written, idempotencyKey } = comments;
  // A follow-up goes to the best try, which knows nothing of another's lines.
  const canComment = canWrite && isBest;

  async function send(): Promise<void> {
    await paddock.followUpTask({ id, prompt: asFollowUp(written), idempotencyKey });
    // What the user has written meanwhile stays.
    const sent = written.map((comment) => JSON.stringify(comment));
    latest.current.set(latest.current.list.filter((comment) => !sent.includes(JSON.stringify(comment))));
  }

  if (!shown.changes?.files) {
    return hasSettled(task) ? (
      <Empty icon="diff" title="Nothing was changed" />
    ) : (
      <Empty icon="diff" title="No diff yet">
        It is taken when the agent ends its turn.
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">
        <small class="grow">
          {task.tries.length > 1 && `Try ${index + 1}. `}
          {canComment ? "Click a line’s number to comment on it." : canWrite && "Only the best try takes comments."}
        </small>
        <Download text="Patch" name={`${id}.patch`} read={() => paddock.taskDiff({ id, try: index })} />
      </div>
      <Flags flags={shown.flags} />
      <TaskDiff
        id={id}
        try={index}
        comments={canComment ? comments : undefined}
        actions={
          canComment &&
          written.length > 0 && (
            <ActionButton verb={`Send ${plural(written.length, "comment")}`} kind="primary" run={send} />
          )
        }
      />
    </>
  );
}
