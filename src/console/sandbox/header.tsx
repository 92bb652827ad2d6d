import type { JSX } from "preact";
import { ignoreMissing } from "../state/connection.ts";
import { go, SANDBOXES } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Usage } from "../ui/budget.tsx";
import { repositoryName } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { StateBadge } from "../ui/state-badge.tsx";
import { Time } from "../ui/time.tsx";
import { useSandbox } from "./context.ts";

export function Header(): JSX.Element {
  const { sandbox, record, sessions, canWrite, canManage } = useSandbox();
  const { name, state, checkouts, savedAt } = record;
  const [checkout] = checkouts;
  const isUp = state === "running" || state === "saving";
  async function remove(): Promise<void> {
    await sandbox.delete().catch(ignoreMissing);
    go(SANDBOXES);
  }
  return (
    <div class="sandbox-header">
      <div class="grow">
        <div class="row wrap">
          <a href={SANDBOXES}>Sandboxes</a>
          <span aria-hidden="true">/</span>
          <h1 class="verbatim">{name}</h1>
          <StateBadge state={state} />
        </div>
        <small class="facts">
          {checkout?.url && <span>{repositoryName(checkout.url)}</span>}
          {checkout?.branch && (
            <span>
              <Icon name="branch" /> {checkout.branch}
            </span>
          )}
          <span>
            Created <Time at={record.createdAt} />
          </span>
          {savedAt && (
            <span>
              Saved <Time at={savedAt} />
            </span>
          )}
        </small>
      </div>
      <Usage of={record} update={canManage && sandbox.update} />
      <div class="row">
        {canWrite && (
          <ActionButton
            key={isUp}
            icon={isUp ? "moon" : "sun"}
            run={() => (isUp ? sandbox.sleep() : sandbox.wake())}
            confirm={
              isUp &&
              sessions.some(({ status }) => status !== "idle") && {
                question: `Put ${name} to sleep?`,
                consequence: "An agent is working. Its turn will end unfinished, and its files will be kept.",
              }
            }
          >
            {isUp ? "Sleep" : "Wake"}
          </ActionButton>
        )}
        {canManage && (
          <ActionButton
            run={remove}
            confirm={{
              question: `Delete ${name}?`,
              consequence: "Its files and transcripts go for good. Its checkpoints stay, listed under Sandboxes.",
            }}
          >
            Delete
          </ActionButton>
        )}
      </div>
    </div>
  );
}
