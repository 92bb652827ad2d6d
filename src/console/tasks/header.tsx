import type { JSX } from "preact";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { ignoreMissing } from "../state/connection.ts";
import { go, TASKS } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Usage } from "../ui/budget.tsx";
import { repositoryName } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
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
    <div class="sandbox-header">
      <div class="grow">
        <div class="row title">
          <a href={TASKS}>Tasks</a> <span aria-hidden="true">/</span> <h1 class="verbatim">{title}</h1>
        </div>
        <small class="facts">
          <StatusBadge of={task} />
          {repo && <span>{repositoryName(repo.url)}</span>}
          {branch && (
            <span>
              <Icon name="branch" /> {branch}
            </span>
          )}
          {delivery?.pullRequest && <PullRequestLink {...delivery.pullRequest} />}
          <span>
            Started <Time at={task.createdAt} />
          </span>
        </small>
      </div>
      <Usage of={task} update={canWrite && ((changes) => paddock.updateTask({ id, ...changes }))} />
      {canWrite && (
        <div class="row">
          {!hasSettled(task) && (
            <ActionButton
              run={() => paddock.cancelTask({ id })}
              confirm={{
                question: "Stop this task?",
                consequence:
                  "Its diff so far is kept, and queued follow-ups are not sent. A follow-up takes it up again.",
              }}
            >
              Stop
            </ActionButton>
          )}
          <ActionButton
            run={remove}
            confirm={{
              question: "Delete this task?",
              consequence: "Its sandboxes, diffs and conversations go for good. A branch or a pull request stays.",
            }}
          >
            Delete
          </ActionButton>
        </div>
      )}
    </div>
  );
}
