import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useSandbox } from "../sandbox/context.ts";
import { useAction } from "../state/action.ts";
import type { Values } from "../ui/form.tsx";
import { Notice, Problem } from "../ui/states.tsx";
import { QuickForm } from "./quick-form.tsx";

/** Commits a checkout's changes, and pushes that commit to the sandbox's branch. */
export function PushForm({ path }: { path: string }): JSX.Element {
  const { sandbox, record, canManage } = useSandbox();
  const [branch, setBranch] = useState<string>();
  const setting = useAction();

  async function push({ message = "", ci }: Values): Promise<void> {
    setBranch(undefined);
    const { commit } = await sandbox.gitCommit({ path, message });
    const pushed = await sandbox.gitPush({ path, commit: commit ?? undefined, allowCiChanges: ci !== undefined });
    setBranch(pushed.branch);
  }

  return (
    <>
      <QuickForm verb="Commit and push" run={push}>
        <input name="message" class="grow" aria-label="Commit message" placeholder="Commit message" required />
        {canManage && (
          <label class="check">
            <input type="checkbox" name="ci" /> Allow CI changes
          </label>
        )}
      </QuickForm>
      {branch && <Notice tone="idle">Pushed to {branch}.</Notice>}
      {canManage && (
        <label class="check toolbar">
          <input
            type="checkbox"
            checked={setting.busy ? undefined : record.agentPush}
            onChange={({ currentTarget: { checked } }) => setting.run(() => sandbox.update({ agentPush: checked }))}
          />
          The agent may push to its own branches
        </label>
      )}
      <Problem error={setting.error} />
    </>
  );
}
