import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { SandboxSummary } from "../protocol/api/sandboxes.ts";
import { signedIn } from "./state/account.ts";
import { allOf, POLL_MS, useRead } from "./state/query.ts";
import { go, sandboxLink } from "./state/route.ts";
import { waitingCount } from "./state/title.ts";
import { Button } from "./ui/button.tsx";

const STORED_CHOICE = "paddock.notify";

const canNotify = "Notification" in window;
const notifying = signal(
  canNotify && Notification.permission === "granted" && localStorage.getItem(STORED_CHOICE) !== null,
);

/** Tells the user that an agent waits for them, wherever they are: in the top bar, the title and a notification. */
export function Waiting(): JSX.Element {
  // Polled, because a hidden tab lets go of its event streams. It would put off a retry too, so there is none.
  const { data } = useRead(["waiting"], readWaiting, {
    refetchInterval: POLL_MS,
    refetchIntervalInBackground: true,
    retry: false,
  });
  const known = useRef<SandboxSummary[] | undefined>(undefined);
  const total = data?.reduce((sum, { waitingRequests = 0 }) => sum + waitingRequests, 0) ?? 0;
  useEffect(() => {
    for (const sandbox of data ?? []) if (known.current?.every(({ id }) => id !== sandbox.id)) notify(sandbox);
    known.current = data;
    waitingCount.value = total;
    return () => {
      waitingCount.value = 0;
    };
  }, [data]);
  const oldest = data?.at(-1);
  return (
    <>
      {oldest && (
        <a class="badge warn" href={linkTo(oldest)} title={`Go to ${oldest.name}`}>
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

async function readWaiting(): Promise<SandboxSummary[]> {
  const { paddock, me } = signedIn();
  const running = me.sandbox
    ? [await paddock.sandbox(me.sandbox).get()]
    : await allOf((paging) => paddock.listSandboxes({ state: "running", ...paging }));
  return running.filter(({ waitingRequests }) => waitingRequests);
}

function linkTo({ id }: SandboxSummary): string {
  return sandboxLink(id);
}

function notify(sandbox: SandboxSummary): void {
  if (!notifying.value || document.hasFocus()) return;
  // With one tag, several tabs show one notification.
  const shown = new Notification(`${sandbox.name} needs you`, {
    body: "An agent waits for an answer.",
    tag: sandbox.id,
  });
  shown.onclick = () => {
    window.focus();
    go(linkTo(sandbox));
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
