import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { stillDenied } from "../../protocol/tasks/task.ts";
import { route } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { Hosts } from "../ui/hosts.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { useTask } from "./context.ts";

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
            <Badge>reached</Badge>
          </li>
        ))}
      </ul>
    </>
  );
}

/** Says on every tab that the task was denied hosts. A row stays once it is allowed, so that no other slides under the pointer. */
export function Denials(): JSX.Element | null {
  const { task } = useTask();
  const tab = route.value.path[2];
  const shown = useRef(new Set<string>()).current;
  // What the install was denied matters only if it fails, and then the next step lists it.
  const hasBegun = task.tries.some(({ session }) => session);
  for (const host of hasBegun ? stillDenied(task) : []) shown.add(host);
  if (shown.size === 0 || tab === "network" || task.code === "egress_denied") return null;
  return (
    <Notice tone="idle" controls={<TaskHosts only={shown} />}>
      This task was denied these hosts. It can send its files to any that you allow.
    </Notice>
  );
}

export function TaskHosts({ only }: { only?: ReadonlySet<string> }): JSX.Element {
  const { paddock, task } = useTask();
  const { id } = task;
  const isShown = (host: string): boolean => only?.has(host) ?? true;
  return (
    <Hosts
      allowed={task.egress.allow?.filter(isShown)}
      denied={task.blockedHosts.filter(isShown)}
      changes={{
        allowHosts: ({ hosts }) => paddock.allowTaskHosts({ id, hosts }),
        disallowHosts: ({ hosts }) => paddock.disallowTaskHosts({ id, hosts }),
      }}
    />
  );
}
