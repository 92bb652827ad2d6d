import type { JSX } from "preact";
import type { Automation, AutomationRun } from "../../protocol/api/automations.ts";
import { describeUsd } from "../../protocol/cost.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { count, dollars } from "../../protocol/quantities.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useList, useRead } from "../state/query.ts";
import { link, taskLink } from "../state/route.ts";
import { StatusBadge } from "../tasks/status.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/cards.tsx";
import { moment } from "../ui/format.ts";
import { Facts, Row, Rows } from "../ui/rows.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { AutomationForm } from "./form.tsx";

const AT_A_TIME = 5;
const PROMPT_CHARS = 200;

export function Automations(): JSX.Element {
  const { paddock } = signedIn();
  const automations = useRead(["automations"], () => paddock.listAutomations(), POLLED);
  const connection = useRead(["github"], () => paddock.getGitHub());
  return (
    <Loaded query={automations}>
      {({ items }) => (
        <>
          {connection.data?.connected === false && items.some(({ on }) => on.github) && (
            <Notice tone="warn">
              No mention reaches Paddock until you <a href={link(["github"])}>connect GitHub</a>.
            </Notice>
          )}
          {items.length === 0 && (
            <Empty icon="bell" title="No automations">
              An automation starts tasks by itself: on a schedule, or when someone mentions Paddock on GitHub.
            </Empty>
          )}
          {items.map((automation) => (
            <AutomationCard key={automation.name} {...automation} />
          ))}
          <AutomationForm taken={items.map(({ name }) => name)} />
        </>
      )}
    </Loaded>
  );
}

function AutomationCard({ name, on, task, caps, today, nextRunAt }: Automation): JSX.Element {
  const { paddock } = signedIn();
  const runs = useList(
    ["automations", name],
    (paging) => paddock.listAutomationRuns({ name, limit: AT_A_TIME, ...paging }),
    POLLED,
  );
  const { github, cron, timeZone = "UTC" } = on;
  const facts = [
    github
      ? `${github.mention}${github.label ? ` or the label ${github.label}` : ""} in ${github.repo}`
      : `${cron} (${timeZone})`,
    nextRunAt && `next at ${moment(nextRunAt)}`,
    `${today.tasks} of ${caps.tasksPerDay} tasks and ${count(today.tokens)} of ${count(caps.tokensPerDay)} tokens in 24 hours`,
    `${describeUsd(today)}${caps.usdPerDay === undefined ? "" : ` of ${dollars(caps.usdPerDay)}`}`,
  ];
  const controls = (
    <>
      {cron && (
        <ActionButton verb="Run now" run={(idempotencyKey) => paddock.runAutomation({ name, idempotencyKey })} />
      )}
      <ActionButton
        verb="Delete"
        needs="admin"
        run={() => paddock.deleteAutomation({ name }).catch(ignoreMissing)}
        question={`Delete ${name}?`}
      >
        It starts no more tasks. Those that it started stay.
      </ActionButton>
    </>
  );
  return (
    <Card title={name} controls={controls}>
      {task.prompt && <p class="verbatim">{shortened(task.prompt, PROMPT_CHARS)}</p>}
      <Facts of={facts} />
      <Rows query={runs} label="Runs" class="dense" empty="It has not run yet.">
        {(run) => <Run key={run.id} {...run} />}
      </Rows>
    </Card>
  );
}

function Run({ cause, status, reason, task, taskStatus, at }: AutomationRun): JSX.Element {
  return (
    <Row title={cause} href={task && taskLink(task)} facts={[reason]} at={at}>
      {taskStatus ? <StatusBadge of={{ status: taskStatus }} /> : <Badge>{status}</Badge>}
    </Row>
  );
}
