import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { SandboxSummary } from "../protocol/api/sandboxes.ts";
import { TASK_LABEL, type TaskSummary } from "../protocol/tasks/task.ts";
import { signedIn } from "./state/account.ts";
import { allOf, POLL_MS, useRead } from "./state/query.ts";
import { go, sandboxLink, taskLink } from "./state/route.ts";
import { waitingCount } from "./state/title.ts";
import { statusWords } from "./tasks/status.tsx";
import { Button } from "./ui/button.tsx";

const STORED_CHOICE = "paddock.notify";

interface Waiter {
  readonly name: string;
  readonly href: string;
  readonly why: string;
  readonly count: number;
}

const canNotify = "Notification" in window;
const notifying = signal(
  canNotify && Notification.permission === "granted" && localStorage.getItem(STORED_CHOICE) !== null,
);

/** Tells the user that something waits for them, wherever they are: in the top bar, the title and a notification. */
export function Waiting(): JSX.Element {
  // Polled, because a hidden tab lets go of its event streams. It would put off a retry too, so there is none.
  const { data } = useRead(["waiting"], readWaiting, {
    refetchInterval: POLL_MS,
    refetchIntervalInBackground: true,
    retry: false,
  });
  const known = useRef<Waiter[] | undefined>(undefined);
  const total = data?.reduce((sum, { count }) => sum + count, 0) ?? 0;
  useEffect(() => {
    for (const each of data ?? [])
      if (known.current?.every(({ href, why }) => href !== each.href || why !== each.why)) notify(each);
    known.current = data;
    waitingCount.value = total;
    return () => {
      waitingCount.value = 0;
    };
  }, [data]);
  const oldest = data?.[0];
  return (
    <>
      {oldest && (
        <a class="badge warn" href={oldest.href} title={`Go to ${oldest.name}`}>
          {total} waiting
        </a>
      )}
      {canNotify && (
        <Button
          kind="quiet"
          icon={notifying.value ? "bell" : "bellOff"}
          label={notifying.value ? "Turn notifications off" : "Notify me when an agent waits"}
          onClick={toggleNotifying}
        />
      )}
    </>
  );
}

/** The tasks, and then the sandboxes that belong to no task, each oldest first. */
async function readWaiting(): Promise<Waiter[]> {
  const { paddock, me } = signedIn();
  if (me.sandbox) return [await paddock.sandbox(me.sandbox).get()].flatMap(ofSandbox);
  const [tasks, running] = await Promise.all([
    allOf((paging) => paddock.listTasks({ status: ["waiting"], ...paging })),
    allOf((paging) => paddock.listSandboxes({ state: "running", ...paging })),
  ]);
  const standalone = running.filter(
    ({ id, labels }) => !labels[TASK_LABEL] && !tasks.some(({ sandbox }) => sandbox === id),
  );
  return [...tasks.reverse().map(ofTask), ...standalone.reverse().flatMap(ofSandbox)];
}

function ofTask(task: TaskSummary): Waiter {
  return { name: task.title, href: taskLink(task.id), why: `Waiting: ${statusWords(task)}.`, count: 1 };
}

function ofSandbox({ id, name, waitingRequests: count }: SandboxSummary): Waiter[] {
  return count ? [{ name, href: sandboxLink(id), why: "An agent waits for an answer.", count }] : [];
}

function notify({ name, href, why }: Waiter): void {
  if (!notifying.value || document.hasFocus()) return;
  // With one tag, several tabs show one notification.
  const shown = new Notification(`${name} needs you`, { body: why, tag: href });
  shown.onclick = () => {
    window.focus();
    go(href);
  };
}

async function toggleNotifying(): Promise<void> {
  const wanted = !notifying.value;
  notifying.value = wanted && (await Notification.requestPermission()) === "granted";
  if (notifying.value) localStorage.setItem(STORED_CHOICE, "true");
  else localStorage.removeItem(STORED_CHOICE);
  if (wanted && !notifying.value)
    alert("This browser blocks notifications from Paddock. Allow them in its site settings.");
}
