import { Fragment, type JSX } from "preact";
import { repositoryName } from "../../protocol/repository-url.ts";
import { hasSettled, type TaskSummary, taskStatus } from "../../protocol/tasks/task.ts";
import { NoKeyNotice } from "../providers/page.tsx";
import { signedIn } from "../state/account.ts";
import { POLLED, type Read, useList, useRead } from "../state/query.ts";
import { taskLink, useParam } from "../state/route.ts";
import { Row, Rows } from "../ui/rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { OnlyMine, onlyMine, whose } from "../ui/whose.tsx";
import { TaskForm } from "./form.tsx";
import { StatusBadge } from "./status.tsx";

const SETTLED = taskStatus.options.filter((status) => hasSettled({ status }));
const RUNNING = taskStatus.options.filter((status) => status !== "waiting" && !hasSettled({ status }));

export function Tasks(): JSX.Element {
  const [like] = useParam("like");
  const groups = { "Needs you": useTasks(["waiting"]), Running: useTasks(RUNNING), Finished: useTasks(SETTLED) };
  const shown = Object.entries(groups).filter(([, { data, error }]) => data?.length || error);

  return (
    <>
      <NoKeyNotice />
      {like ? <FormLike key={like} id={like} /> : <TaskForm />}
      <OnlyMine />
      {shown.map(([title, tasks]) => (
        <Fragment key={title}>
          <h2>{title}</h2>
          <Rows query={tasks} label={title} class="card">
            {(task) => <TaskRow key={task.id} {...task} />}
          </Rows>
        </Fragment>
      ))}
      {shown.length === 0 && Object.values(groups).every(({ data }) => data) && (
        <Empty icon="fence" title="No tasks yet">
          A task goes on when you close this page. Its work is checked, and can end as a pull request.
        </Empty>
      )}
    </>
  );
}

/** Each group is a list of its own, so that an old task that waits is not pages behind the finished ones. */
function useTasks(status: TaskSummary["status"][]): Read<TaskSummary[]> {
  const { paddock } = signedIn();
  const mine = onlyMine();
  return useList(["tasks", status, { mine }], (paging) => paddock.listTasks({ status, mine, ...paging }), POLLED);
}

function FormLike({ id }: { id: string }): JSX.Element {
  const earlier = useRead([id, "as it was"], () => signedIn().paddock.getTask({ id }), { staleTime: "static" });
  return <Loaded query={earlier}>{(task) => <TaskForm like={task} />}</Loaded>;
}

function TaskRow(task: TaskSummary): JSX.Element {
  const { id, title, repo, delivery, updatedAt } = task;
  const result = delivery?.pullRequest ? `pull request #${delivery.pullRequest.number}` : delivery?.branch;
  const facts = [repo && repositoryName(repo.url), repo?.ref, ...whose(task), result];
  return (
    <Row title={title} href={taskLink(id)} facts={facts} at={updatedAt}>
      <StatusBadge of={task} />
    </Row>
  );
}
