import type { JSX } from "preact";
import { HOME } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Icon } from "../ui/icon.tsx";
import { StateBadge } from "../ui/state-badge.tsx";
import { Time } from "../ui/time.tsx";
import { Usage } from "./budget.tsx";
import { useSandbox } from "./context.ts";

export function Header(): JSX.Element {
  const { sandbox, record, canWrite, canManage } = useSandbox();
  const { name, state, checkouts, savedAt } = record;
  const [checkout] = checkouts;
  const isUp = state === "running" || state === "saving";
  async function remove(): Promise<void> {
    await sandbox.delete();
    location.hash = HOME;
  }
  return (
    <div class="sandbox-header">
      <div class="grow">
        <div class="row">
          <a href={HOME}>Sandboxes</a>
          <span aria-hidden="true">/</span>
          <h1 class="clip">{name}</h1>
          <StateBadge state={state} />
        </div>
        <small class="facts">
          {checkout?.url && <span>{checkout.url.replaceAll(/^https:\/\/|\.git$/g, "")}</span>}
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
      <Usage />
      <div class="row">
        {canWrite && (
          <ActionButton icon={isUp ? "moon" : "sun"} run={() => (isUp ? sandbox.sleep() : sandbox.wake())}>
            {isUp ? "Sleep" : "Wake"}
          </ActionButton>
        )}
        {canManage && (
          <ActionButton
            run={remove}
            confirm={{
              question: `Delete ${name}?`,
              consequence: "Its files and transcripts go for good. Its checkpoints stay.",
            }}
          >
            Delete
          </ActionButton>
        )}
      </div>
    </div>
  );
}
