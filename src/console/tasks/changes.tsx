import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { plural } from "../../protocol/quantities.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { Caveats } from "../diff/caveats.tsx";
import { asFollowUp, useComments } from "../diff/comments.ts";
import { Diff } from "../diff/diff.tsx";
import type { DiffSource } from "../diff/source.ts";
import { may } from "../state/account.ts";
import { useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Download } from "../ui/download.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { useTask } from "./context.ts";
import { Flags } from "./flags.tsx";
import { noteShown } from "./revisions.ts";

export function Changes(): JSX.Element {
  const { paddock, task, shown, index, isBest } = useTask();
  const { id } = task;
  const comments = useComments(`${id}.${index}`);
  const latest = useRef(comments);
  latest.current = comments;
  const { written, idempotencyKey } = comments;
  // A follow-up goes to the best try, which knows nothing of another's lines.
  const canWrite = may("member");
  const canComment = canWrite && isBest;
  const hasFiles = !!shown.changes?.files;
  const changes = useRead([id, "changes", index], () => paddock.listTaskChanges({ id, try: index }), {
    enabled: hasFiles,
  });
  const revision = hasFiles ? changes.data?.revision : shown.revision;
  useEffect(() => void (revision && noteShown(task, index, revision)), [revision]);
  const read: DiffSource["read"] = (request) => paddock.readTaskChange({ id, try: index, ...request });

  async function send(): Promise<void> {
    await paddock.followUpTask({ id, prompt: asFollowUp(written), idempotencyKey });
    // What the user has written meanwhile stays.
    const sent = written.map((comment) => JSON.stringify(comment));
    latest.current.set(latest.current.list.filter((comment) => !sent.includes(JSON.stringify(comment))));
  }

  if (!hasFiles) {
    return hasSettled(task) ? (
      <Empty icon="diff" title="Nothing was changed" />
    ) : (
      <Empty icon="diff" title="No diff yet">
        It is taken when the agent ends its turn.
      </Empty>
    );
  }
  const sendButton = canComment && written.length > 0 && (
    <ActionButton verb={`Send ${plural(written.length, "comment")}`} kind="primary" run={send} />
  );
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
      <Caveats {...changes.data} />
      <Loaded query={changes}>
        {(list) => (
          <Diff
            source={{ ...list, name: `${id}.${index}`, read }}
            comments={canComment ? comments : undefined}
            actions={sendButton}
          />
        )}
      </Loaded>
    </>
  );
}
