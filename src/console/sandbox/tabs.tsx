import type { ComponentType, JSX } from "preact";
import { Changes } from "../panels/changes.tsx";
import { Checkpoints } from "../panels/checkpoints.tsx";
import { Files } from "../panels/files.tsx";
import { Network } from "../panels/network.tsx";
import { Previews } from "../panels/previews.tsx";
import { Processes } from "../panels/processes.tsx";
import { Terminals } from "../terminal/terminals.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { Empty, Loading } from "../ui/states.tsx";
import { TabbedPane } from "../ui/tabbed-pane.tsx";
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

export function Tabs(): JSX.Element {
  const { record } = useSandbox();
  return (
    <TabbedPane label="Workspace" tabs={TABS}>
      {({ needsContainer, Panel }) => (needsContainer && record.state !== "running" ? <NotRunning /> : <Panel />)}
    </TabbedPane>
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
