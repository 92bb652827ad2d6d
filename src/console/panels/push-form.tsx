import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useSandbox } from "../sandbox/context.ts";
import { ActionButton } from "../ui/action-button.tsx";
import type { Values } from "../ui/form.tsx";
import { Notice } from "../ui/states.tsx";
import { QuickForm } from "./quick-form.tsx";

/** Commits a checkout's changes, and pushes that commit to the sandbox's branch. */
export function PushForm({ path }: { path: string }): JSX.Element {
  const { sandbox, record, canManage } = useSandbox();
  const [branch, setBranch] = useState<string>();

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
        <div class="toolbar">
          <span class="grow">The agent may {record.agentPush ? "" : "not "}push to its own branches.</span>
          <ActionButton key={record.agentPush} run={() => sandbox.update({ agentPush: !record.agentPush })}>
            {record.agentPush ? "Stop it pushing" : "Let it push"}
          </ActionButton>
        </div>
      )}
    </>
  );
}
