import type { ComponentType, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Changes } from "../panels/changes.tsx";
import { Checkpoints } from "../panels/checkpoints.tsx";
import { Files } from "../panels/files.tsx";
import { Network } from "../panels/network.tsx";
import { Previews } from "../panels/previews.tsx";
import { Processes } from "../panels/processes.tsx";
import { go, link, route } from "../state/route.ts";
import { Terminals } from "../terminal/terminals.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { Empty, Loading } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

interface Tab {
  readonly title: string;
  readonly Panel: ComponentType;
  /** It has nothing to show while the sandbox sleeps. */
  readonly needsContainer?: true;
}

const TABS: readonly [Tab, ...Tab[]] = [
  { title: "Changes", Panel: Changes, needsContainer: true },
  { title: "Files", Panel: Files, needsContainer: true },
  { title: "Terminal", Panel: Terminals, needsContainer: true },
  { title: "Processes", Panel: Processes },
  { title: "Previews", Panel: Previews },
  { title: "Checkpoints", Panel: Checkpoints },
  { title: "Network", Panel: Network },
];

const nameOf = ({ title }: Tab): string => title.toLowerCase();

export function Tabs({ selected }: { selected: string | undefined }): JSX.Element {
  const { record } = useSandbox();
  const current = TABS.find((tab) => nameOf(tab) === selected) ?? TABS[0];
  const select = (tab: Tab): void => go(link(["sandboxes", record.id, nameOf(tab)], route.value.params));

  useLayoutEffect(() => {
    const tab = document.getElementById(`tab-${nameOf(current)}`);
    const bar = tab?.parentElement;
    // Not `scrollIntoView`, which would scroll a phone's page down to the tabs as well.
    if (tab && bar) bar.scrollLeft = tab.offsetLeft - bar.offsetLeft - (bar.clientWidth - tab.offsetWidth) / 2;
  }, [current]);

  function onKeyDown(event: KeyboardEvent, index: number): void {
    const target = { ArrowLeft: index - 1, ArrowRight: (index + 1) % TABS.length, Home: 0, End: -1 }[event.key];
    const tab = target !== undefined && TABS.at(target);
    if (!tab) return;
    event.preventDefault();
    document.getElementById(`tab-${nameOf(tab)}`)?.focus();
    select(tab);
  }

  return (
    <section class="workbench" aria-label="Workspace">
      <div class="pane-bar" role="tablist">
        {TABS.map((tab, index) => (
          <button
            key={tab.title}
            id={`tab-${nameOf(tab)}`}
            type="button"
            role="tab"
            aria-selected={tab === current}
            aria-controls="panel"
            tabIndex={tab === current ? 0 : -1}
            onClick={() => select(tab)}
            onKeyDown={(event) => onKeyDown(event, index)}
          >
            {tab.title}
          </button>
        ))}
      </div>
      <div id="panel" class="panel" role="tabpanel" aria-labelledby={`tab-${nameOf(current)}`}>
        {current.needsContainer && record.state !== "running" ? <NotRunning /> : <current.Panel />}
      </div>
    </section>
  );
}

function NotRunning(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  if (record.state === "starting") return <Loading>Starting…</Loading>;
  if (record.state === "saving") return <Loading>Saving…</Loading>;
  return (
    <Empty
      icon="moon"
      title={record.state === "failed" ? "This sandbox did not start" : "This sandbox is asleep"}
      action={
        canWrite && (
          <ActionButton kind="primary" run={() => sandbox.wake()}>
            Wake it
          </ActionButton>
        )
      }
    >
      Its files are saved, and it uses no machine until it is needed.
      {!canWrite && " A read-only token cannot wake it."}
    </Empty>
  );
}
