import type { JSX } from "preact";
import { actorName } from "../../protocol/actor.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { ignoreMissing } from "../state/connection.ts";
import { go, link, sandboxLink, TASKS } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Usage } from "../ui/budget.tsx";
import { Heading } from "../ui/record-page.tsx";
import { Time } from "../ui/time.tsx";
import { useTask } from "./context.ts";
import { PullRequestLink } from "./links.tsx";
import { StatusBadge } from "./status.tsx";

export function Header(): JSX.Element {
  const { paddock, task, canWrite } = useTask();
  const { id, title, repo, delivery } = task;
  const branch = delivery?.branch ?? repo?.ref;
  async function remove(): Promise<void> {
    await paddock.deleteTask({ id }).catch(ignoreMissing);
    go(TASKS);
  }
  return (
    <header>
      <Heading of="task" title={title} badge={<StatusBadge of={task} />} repo={repo?.url} branch={branch}>
        {delivery?.pullRequest && <PullRequestLink {...delivery.pullRequest} />}
        <span>
          Started <Time at={task.createdAt} /> by {actorName(task.createdBy)}
        </span>
        <a href={link(["activity"], { task: id })}>Activity</a>
      </Heading>
      {task.sandbox ? (
        <a href={sandboxLink(task.sandbox)}>It works in a sandbox of yours</a>
      ) : (
        <Usage of={task} update={canWrite && ((changes) => paddock.updateTask({ id, ...changes }))} />
      )}
      <div class="row">
        {!hasSettled(task) && (
          <ActionButton
            verb="Stop"
            run={() => paddock.cancelTask({ id })}
            confirm={{
              question: "Stop this task?",
              consequence:
                "Its diff so far is kept, and queued follow-ups are not sent. A follow-up takes it up again.",
            }}
          />
        )}
        <ActionButton
          verb="Delete"
          run={remove}
          confirm={{
            question: "Delete this task?",
            consequence: task.sandbox
              ? "Its record and diff go for good. The sandbox stays as it is."
              : "Its sandboxes, diffs and conversations go for good. A branch or a pull request stays.",
          }}
        />
      </div>
    </header>
  );
}
