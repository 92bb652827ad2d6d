import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { BudgetForm } from "../ui/budget.tsx";
import { Button } from "../ui/button.tsx";
import { moment } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";
import { EnvironmentNotice } from "./environment-notice.tsx";
import { InstallNotice } from "./install-notice.tsx";

/** What the user must not miss: lost work, failed saves and installs, and a spent budget. */
export function Notices(): JSX.Element {
  const { sandbox, record, canManage } = useSandbox();
  const { failure, saveFailure, lastRollback, checkouts, advisories, budget, usage } = record;
  const seenKey = `paddock.rollback.${record.id}`;
  const [seen, setSeen] = useState(sessionStorage.getItem(seenKey));
  function dismiss(at: string): void {
    sessionStorage.setItem(seenKey, at);
    setSeen(at);
  }
  return (
    <>
      {failure && <Notice tone="bad">{failure}</Notice>}
      {saveFailure && <Notice tone="bad">The last save failed: {saveFailure.message}</Notice>}
      {lastRollback && lastRollback.at !== seen && (
        <Notice tone="warn">
          <span class="grow">
            The workspace went back to {moment(lastRollback.to)}: {lastRollback.cause}
          </span>
          <Button kind="quiet" icon="cross" label="Dismiss" onClick={() => dismiss(lastRollback.at)} />
        </Notice>
      )}
      <EnvironmentNotice />
      {checkouts.map((checkout) => (
        <InstallNotice key={checkout.path} {...checkout} />
      ))}
      {advisories
        .filter(({ kind }) => kind === "lfs_missing")
        .map(({ path, message }) => (
          <Notice key={path} tone="warn">
            {message}
          </Notice>
        ))}
      {budget && usage.tokens >= budget.tokens && (
        <Notice tone="warn">
          <span class="grow">The token budget is spent, so calls to the model are refused.</span>
          {canManage && <BudgetForm of={record} update={sandbox.update} verb="Raise budget" />}
        </Notice>
      )}
    </>
  );
}
