import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useSandbox } from "../sandbox/context.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { Notice } from "../ui/states.tsx";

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
      <Form verb="Commit and push" class="toolbar" draft={`${record.id}.push`} onSubmit={push}>
        <input name="message" class="grow" aria-label="Commit message" placeholder="Commit message" required />
        {canManage && <Checkbox label="Allow CI changes" name="ci" />}
      </Form>
      {branch && <Notice tone="idle">Pushed to {branch}.</Notice>}
      {canManage && (
        <div class="toolbar">
          <span class="grow">The agent may {record.agentPush ? "" : "not "}push to its own branches.</span>
          <ActionButton
            verb={record.agentPush ? "Stop it pushing" : "Let it push"}
            run={() => sandbox.update({ agentPush: !record.agentPush })}
          />
        </div>
      )}
    </>
  );
}
