import type { ComponentType, JSX } from "preact";
import { Changes } from "../panels/changes.tsx";
import { Checkpoints } from "../panels/checkpoints.tsx";
import { Environment } from "../panels/environment.tsx";
import { Files } from "../panels/files.tsx";
import { Network } from "../panels/network.tsx";
import { Previews } from "../panels/previews.tsx";
import { Processes } from "../panels/processes.tsx";
import { Terminals } from "../terminal/terminals.tsx";
import { TabbedPane } from "../ui/tabbed-pane.tsx";
import { useSandbox } from "./context.ts";
import { NotRunning } from "./not-running.tsx";

interface Tab {
  readonly title: string;
  readonly Panel: ComponentType;
  /** It has nothing to show while the sandbox sleeps. */
  readonly needsContainer?: true;
}

const TABS: readonly [Tab, ...Tab[]] = [
  { title: "Changes", Panel: Changes },
  { title: "Files", Panel: Files, needsContainer: true },
  { title: "Terminal", Panel: Terminals, needsContainer: true },
  { title: "Processes", Panel: Processes },
  { title: "Previews", Panel: Previews },
  { title: "Checkpoints", Panel: Checkpoints },
  { title: "Environment", Panel: Environment },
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
