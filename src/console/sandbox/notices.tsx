import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Checkout } from "../../protocol/api/repository.ts";
import { amountsOf, costOf, spentUnit } from "../../protocol/cost.ts";
import { TASK_LABEL } from "../../protocol/tasks/task.ts";
import { useRead } from "../state/query.ts";
import { taskLink } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { BudgetForm } from "../ui/budget.tsx";
import { moment } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import { TabLink } from "../ui/tabbed-pane.tsx";
import { useSandbox } from "./context.ts";

/** What the user must not miss: lost work, failed saves and installs, and a spent budget. */
export function Notices(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const { failure, saveFailure, lastRollback, checkouts, advisories, budget, usage } = record;
  const task = record.labels[TASK_LABEL];
  const seenKey = `paddock.rollback.${record.id}`;
  const [seen, setSeen] = useState(sessionStorage.getItem(seenKey));
  function dismiss(at: string): void {
    sessionStorage.setItem(seenKey, at);
    setSeen(at);
  }
  const missing = advisories.filter(({ kind }) => kind === "lfs_missing").map(({ message }) => message);
  return (
    <>
      {failure && <Notice tone="bad">{failure}</Notice>}
      {saveFailure && <Notice tone="bad">The last save failed: {saveFailure.message}</Notice>}
      {lastRollback && lastRollback.at !== seen && (
        <Notice tone="warn" onDismiss={() => dismiss(lastRollback.at)}>
          The workspace went back to {moment(lastRollback.to)}: {lastRollback.cause}
        </Notice>
      )}
      <Preparation />
      {checkouts.map((checkout) => (
        <Install key={checkout.path} {...checkout} />
      ))}
      {missing.length > 0 && <Notice tone="warn">{missing.join(" ")}</Notice>}
      {task && (
        <Notice tone="idle" controls={<a href={taskLink(task)}>Go to the task</a>}>
          This sandbox belongs to a task, which sets its budget and wakes it to go on. Send follow-ups there.
        </Notice>
      )}
      {!task && spentUnit(budget, amountsOf(costOf(usage))) && (
        <Notice tone="warn" controls={<BudgetForm of={record} update={sandbox.update} verb="Raise budget" />}>
          The budget is spent, so calls to the model are refused.
        </Notice>
      )}
    </>
  );
}

function Preparation(): JSX.Element | null {
  const { sandbox, record } = useSandbox();
  const { status, failure, leftOut } = useRead([record.id, "environment"], sandbox.getEnvironment).data ?? {};
  const problem = failure ?? leftOut;
  if (status !== "preparing" && status !== "failed" && !problem) return null;
  return (
    <Notice tone={problem ? "warn" : "idle"} controls={<TabLink tab="environment">See the log</TabLink>}>
      {problem?.split("\n", 1)[0] ?? "The environment is being prepared. Commands and turns wait for it."}
    </Notice>
  );
}

function Install({ path, install }: Checkout): JSX.Element | null {
  const { sandbox } = useSandbox();
  const failed = install?.status === "failed" || install?.incomplete;
  if (!install || (!failed && ["installed", "none"].includes(install.status))) return null;
  const { process, incomplete, reason } = install;
  const controls = (
    <>
      {process && (
        <TabLink tab="processes" params={{ process }}>
          See the log
        </TabLink>
      )}
      {failed && <ActionButton verb="Install again" run={() => sandbox.installDependencies({ path })} />}
    </>
  );
  return (
    <Notice tone={failed ? "warn" : "idle"} controls={controls}>
      {failed
        ? `The dependencies in ${path} did not ${incomplete ? "all " : ""}install: ${reason}.`
        : `The dependencies in ${path} are being installed. The agent starts when they are.`}
    </Notice>
  );
}
