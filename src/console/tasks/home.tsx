import type { JSX } from "preact";
import { hasSettled, type TaskSummary, taskStatus } from "../../protocol/tasks/task.ts";
import { signedIn } from "../state/account.ts";
import { POLL_MS, type Read, useList, useRead } from "../state/query.ts";
import { taskLink, useParam } from "../state/route.ts";
import { useTitle } from "../state/title.ts";
import { repositoryName } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { TaskForm } from "./form.tsx";
import { StatusBadge } from "./status.tsx";

const SETTLED = taskStatus.options.filter((status) => hasSettled({ status }));
const RUNNING = taskStatus.options.filter((status) => status !== "waiting" && !hasSettled({ status }));

export function TasksHome(): JSX.Element {
  const { me } = signedIn();
  const [like] = useParam("like");
  const groups = { "Needs you": useTasks(["waiting"]), Running: useTasks(RUNNING), Finished: useTasks(SETTLED) };
  const shown = Object.entries(groups).filter(([, { data, error }]) => data?.length || error);
  useTitle(undefined);
  return (
    <main class="home">
      <h1>{me.readOnly ? "Tasks" : "What should the agent work on?"}</h1>
      {!me.readOnly && (like ? <FormLike key={like} id={like} /> : <TaskForm />)}
      {shown.map(([title, tasks]) => (
        <Group key={title} title={title} tasks={tasks} />
      ))}
      {shown.length === 0 && Object.values(groups).every(({ data }) => data) && (
        <Empty icon="fence" title="No tasks yet">
          A task goes on when you close this page. Its work is checked, and can end as a pull request.
        </Empty>
      )}
    </main>
  );
}

/** Each group is a list of its own, so that an old task that waits is not pages behind the finished ones. */
function useTasks(status: TaskSummary["status"][]): Read<TaskSummary[]> {
  const { paddock } = signedIn();
  return useList(["tasks", status], (paging) => paddock.listTasks({ status, ...paging }), { refetchInterval: POLL_MS });
}

function FormLike({ id }: { id: string }): JSX.Element {
  const earlier = useRead([id, "as it was"], () => signedIn().paddock.getTask({ id }), { staleTime: "static" });
  return <Loaded query={earlier}>{(task) => <TaskForm like={task} />}</Loaded>;
}

function Group({ title, tasks }: { title: string; tasks: Read<TaskSummary[]> }): JSX.Element {
  return (
    <>
      <h2>{title}</h2>
      <div class="card">
        <Loaded query={tasks}>
          {(items) => (
            <ul class="rows" aria-label={title}>
              {items.map((task) => (
                <Row key={task.id} {...task} />
              ))}
            </ul>
          )}
        </Loaded>
      </div>
    </>
  );
}

function Row(task: TaskSummary): JSX.Element {
  const { id, title, repo, delivery, updatedAt } = task;
  const result = delivery?.pullRequest ? `pull request #${delivery.pullRequest.number}` : delivery?.branch;
  return (
    <li class="linked">
      <div class="grow">
        <a href={taskLink(id)}>{title}</a>
        <small class="clip">{[repo && repositoryName(repo.url), repo?.ref, result].filter(Boolean).join(" · ")}</small>
      </div>
      <StatusBadge of={task} />
      <Time at={updatedAt} />
    </li>
  );
}
