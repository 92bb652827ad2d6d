import type { JSX } from "preact";
import { saveCost } from "../../protocol/quantities.ts";
import { TASK_LABEL } from "../../protocol/tasks/task.ts";
import { ignoreMissing } from "../state/connection.ts";
import { go, SANDBOXES } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Usage } from "../ui/budget.tsx";
import { RecordHeader } from "../ui/record-page.tsx";
import { when } from "../ui/time.tsx";
import { useSandbox } from "./context.ts";

export function Header(): JSX.Element {
  const { sandbox, record, sessions } = useSandbox();
  const { name, state, checkouts, savedAt, lastSave } = record;
  const [checkout] = checkouts;
  const isUp = state === "running" || state === "saving";
  const isWorking = sessions.some(({ status }) => status !== "idle");
  async function remove(): Promise<void> {
    await sandbox.delete().catch(ignoreMissing);
    go(SANDBOXES);
  }
  return (
    <RecordHeader
      of="sandbox"
      title={name}
      badge={<Badge>{state}</Badge>}
      repo={checkout?.url}
      branch={checkout?.branch}
      facts={[
        when("created", record.createdAt),
        when("saved", savedAt),
        lastSave && `last save: ${saveCost(lastSave)}`,
      ]}
    >
      <Usage of={record} update={record.labels[TASK_LABEL] ? undefined : sandbox.update} />
      <div class="row">
        <ActionButton
          verb={isUp ? "Sleep" : "Wake"}
          icon={isUp ? "moon" : "sun"}
          run={() => (isUp ? sandbox.sleep() : sandbox.wake())}
          question={isUp && `Put ${name} to sleep?`}
        >
          {isWorking && "An agent is working, and its turn will end unfinished. "}
          Its processes and terminals end, and its files are kept.
        </ActionButton>
        <ActionButton verb="Delete" needs="manager" run={remove} question={`Delete ${name}?`}>
          Its files and transcripts go for good. Its checkpoints stay, listed under Sandboxes.
        </ActionButton>
      </div>
    </RecordHeader>
  );
}
