import { Mutex } from "async-mutex";
import type { JSX } from "preact";
import { Hosts } from "../ui/hosts.tsx";
import { Badge, Empty } from "../ui/states.tsx";
import { useTask } from "./context.ts";

// A change replaces the whole list, so two at once would undo each other.
const changing = new Mutex();

export function Network(): JSX.Element {
  const { reachedHosts, blockedHosts, egress } = useTask().task;
  const others = reachedHosts.filter((host) => !egress.allow?.includes(host));
  if (others.length + blockedHosts.length === 0 && !egress.allow?.length) {
    return (
      <Empty icon="globe" title="No requests yet">
        The hosts that this task reaches, and those that it is denied, are listed here.
      </Empty>
    );
  }
  return (
    <>
      <TaskHosts />
      <ul class="rows dense" aria-label="Reached hosts">
        {others.map((host) => (
          <li key={host}>
            <code class="grow verbatim">{host}</code>
            <Badge tone="good">reached</Badge>
          </li>
        ))}
      </ul>
    </>
  );
}

export function TaskHosts(): JSX.Element {
  const { paddock, task, canWrite } = useTask();
  const { id } = task;
  const change = (edit: (allowed: string[]) => string[]): Promise<unknown> =>
    changing.runExclusive(async () => {
      const { egress } = await paddock.getTask({ id });
      return paddock.updateTask({ id, egress: { ...egress, allow: edit(egress.allow ?? []) } });
    });
  return (
    <Hosts
      allowed={task.egress.allow}
      denied={task.blockedHosts}
      changes={
        canWrite && {
          allowHosts: ({ hosts }) => change((allowed) => [...new Set([...allowed, ...hosts])]),
          disallowHosts: ({ hosts }) => change((allowed) => allowed.filter((host) => !hosts.includes(host))),
        }
      }
    />
  );
}
