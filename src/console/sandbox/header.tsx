import type { JSX } from "preact";
import { ignoreMissing } from "../state/connection.ts";
import { go, SANDBOXES } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Usage } from "../ui/budget.tsx";
import { Heading } from "../ui/record-page.tsx";
import { StateBadge } from "../ui/state-badge.tsx";
import { Time } from "../ui/time.tsx";
import { useSandbox } from "./context.ts";

export function Header(): JSX.Element {
  const { sandbox, record, sessions, canManage } = useSandbox();
  const { name, state, checkouts, savedAt } = record;
  const [checkout] = checkouts;
  const isUp = state === "running" || state === "saving";
  async function remove(): Promise<void> {
    await sandbox.delete().catch(ignoreMissing);
    go(SANDBOXES);
  }
  return (
    <header>
      <Heading
        of="sandbox"
        title={name}
        badge={<StateBadge state={state} />}
        repo={checkout?.url}
        branch={checkout?.branch}
      >
        <span>
          Created <Time at={record.createdAt} />
        </span>
        {savedAt && (
          <span>
            Saved <Time at={savedAt} />
          </span>
        )}
      </Heading>
      <Usage of={record} update={canManage && sandbox.update} />
      <div class="row">
        <ActionButton
          verb={isUp ? "Sleep" : "Wake"}
          icon={isUp ? "moon" : "sun"}
          run={() => (isUp ? sandbox.sleep() : sandbox.wake())}
          confirm={
            isUp &&
            sessions.some(({ status }) => status !== "idle") && {
              question: `Put ${name} to sleep?`,
              consequence: "An agent is working. Its turn will end unfinished, and its files will be kept.",
            }
          }
        />
        {canManage && (
          <ActionButton
            verb="Delete"
            run={remove}
            confirm={{
              question: `Delete ${name}?`,
              consequence: "Its files and transcripts go for good. Its checkpoints stay, listed under Sandboxes.",
            }}
          />
        )}
      </div>
    </header>
  );
}
