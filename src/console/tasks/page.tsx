import type { JSX } from "preact";
import type { Task } from "../../protocol/tasks/task.ts";
import { signedIn } from "../state/account.ts";
import { useFeed } from "../state/feed.ts";
import { useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { useTitle } from "../state/title.ts";
import { RecordPage } from "../ui/record-page.tsx";
import { TabbedPane } from "../ui/tabbed-pane.tsx";
import { Artifacts } from "./artifacts.tsx";
import { Changes } from "./changes.tsx";
import { Checks } from "./checks.tsx";
import { TaskContext } from "./context.ts";
import { Conversation } from "./conversation.tsx";
import { Delivery } from "./delivery.tsx";
import { Header } from "./header.tsx";
import { Denials, Network } from "./network.tsx";
import { NextStep } from "./next-step.tsx";
import { Stages } from "./stages.tsx";
import { Tries } from "./tries.tsx";

/** The parts of the page, and the events after which each is read again. */
const TOPICS = {
  record: /^(task|try|request)\./,
  changes: /^(task|try)\./,
  transcript: /^(message|reasoning|tool\..*)$/,
};

const TRIES = { title: "Tries", Panel: Tries };
const ARTIFACTS = { title: "Artifacts", Panel: Artifacts };
const TABS = [
  { title: "Changes", Panel: Changes },
  { title: "Checks", Panel: Checks },
  { title: "Delivery", Panel: Delivery },
  { title: "Network", Panel: Network },
] as const;

export function TaskPage({ id }: { id: string }): JSX.Element {
  const { paddock } = signedIn();
  const progress = useFeed(id, (from, call) => paddock.taskEvents({ id, ...from }, call), TOPICS);
  const record = useRead([id, "record"], () => paddock.getTask({ id }));
  const [chosen] = useParam("try");
  useTitle(record.data?.title);

  function show(task: Task): JSX.Element | undefined {
    const index = task.tries[Number(chosen) - 1] ? Number(chosen) - 1 : (task.best ?? 0);
    const [shown, isAlone] = [task.tries[index], task.tries.length === 1];
    const tabs = [...(isAlone ? TABS : ([TRIES, ...TABS] as const)), ...(shown?.artifacts ? [ARTIFACTS] : [])] as const;
    const open = { paddock, task, index, isBest: isAlone || index === task.best };
    return (
      shown && (
        <TaskContext.Provider value={{ ...open, shown }}>
          <Header />
          <Stages />
          <NextStep />
          <Denials />
          <div class="panes">
            <Conversation progress={progress} />
            <TabbedPane<typeof TRIES> label="Result" tabs={tabs}>
              {({ Panel }) => <Panel key={index} />}
            </TabbedPane>
          </div>
        </TaskContext.Provider>
      )
    );
  }

  return (
    <RecordPage of="task" query={record}>
      {show}
    </RecordPage>
  );
}
