import type { JSX } from "preact";
import { actorName } from "../../protocol/actor.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { ignoreMissing } from "../state/connection.ts";
import { go, link, sandboxLink, TASKS } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Usage } from "../ui/budget.tsx";
import { PullRequestLink } from "../ui/pull-request.tsx";
import { RecordHeader } from "../ui/record-page.tsx";
import { when } from "../ui/time.tsx";
import { useTask } from "./context.ts";
import { StatusBadge } from "./status.tsx";

export function Header(): JSX.Element {
  const { paddock, task } = useTask();
  const { id, title, repo, delivery } = task;
  const facts = [
    delivery?.pullRequest && <PullRequestLink {...delivery.pullRequest} />,
    when(`started by ${actorName(task.createdBy)}`, task.createdAt),
    <a key="activity" href={link(["activity"], { task: id })}>
      Activity
    </a>,
  ];
  async function remove(): Promise<void> {
    await paddock.deleteTask({ id }).catch(ignoreMissing);
    go(TASKS);
  }
  return (
    <RecordHeader
      of="task"
      title={title}
      badge={<StatusBadge of={task} />}
      repo={repo?.url}
      branch={delivery?.branch ?? repo?.ref}
      facts={facts}
    >
      {task.sandbox ? (
        <a href={sandboxLink(task.sandbox)}>It works in a sandbox of yours</a>
      ) : (
        <Usage of={task} update={(changes) => paddock.updateTask({ id, ...changes })} />
      )}

      {!hasSettled(task) && (
        <ActionButton verb="Stop" run={() => paddock.cancelTask({ id })} question="Stop this task?">
          Its diff so far is kept, and queued follow-ups are not sent. A follow-up takes it up again.
        </ActionButton>
      )}
      <ActionButton verb="Delete" run={remove} question="Delete this task?">
        {task.sandbox
          ? "Its record and diff go for good. The sandbox stays as it is."
          : "Its sandboxes, diffs and conversations go for good. A branch or a pull request stays."}
      </ActionButton>
    </RecordHeader>
  );
}
