import type { JSX } from "preact";
import type { Automation, AutomationRun } from "../../protocol/api/automations.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { count } from "../../protocol/quantities.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useList, useRead } from "../state/query.ts";
import { link, taskLink } from "../state/route.ts";
import { StatusBadge } from "../tasks/status.tsx";
import { ActionButton } from "../ui/action-button.tsx";
import { moment } from "../ui/format.ts";
import { Rows } from "../ui/rows.tsx";
import { Badge, Empty, Loaded, Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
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
              <span>
                No mention reaches Paddock until you <a href={link(["github"])}>connect GitHub</a>.
              </span>
            </Notice>
          )}
          {items.length === 0 && (
            <Empty icon="bell" title="No automations">
              An automation starts tasks by itself: on a schedule, or when someone mentions Paddock on GitHub.
            </Empty>
          )}
          {items.map((automation) => (
            <Card key={automation.name} {...automation} />
          ))}
          <AutomationForm taken={items.map(({ name }) => name)} />
        </>
      )}
    </Loaded>
  );
}

function Card({ name, on, task, caps, today, nextRunAt }: Automation): JSX.Element {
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
  ];
  return (
    <section class="card" aria-label={name}>
      <div class="stack">
        <div class="row wrap">
          <h2 class="grow verbatim">{name}</h2>
          {cron && (
            <ActionButton verb="Run now" run={(idempotencyKey) => paddock.runAutomation({ name, idempotencyKey })} />
          )}
          <ActionButton
            verb="Delete"
            needs="admin"
            run={() => paddock.deleteAutomation({ name }).catch(ignoreMissing)}
            confirm={{
              question: `Delete ${name}?`,
              consequence: "It starts no more tasks. Those that it started stay.",
            }}
          />
        </div>
        {task.prompt && <p class="verbatim">{shortened(task.prompt, PROMPT_CHARS)}</p>}
        <small class="verbatim">{facts.filter(Boolean).join(" · ")}</small>
      </div>
      <Rows query={runs} label="Runs" class="dense" empty={<p class="more">It has not run yet.</p>}>
        {(run) => <Row key={run.id} {...run} />}
      </Rows>
    </section>
  );
}

function Row({ cause, status, reason, task, taskStatus, at }: AutomationRun): JSX.Element {
  return (
    <li>
      <div class="grow verbatim">
        {task ? <a href={taskLink(task)}>{cause}</a> : cause} <small>{reason}</small>
      </div>
      {taskStatus ? (
        <StatusBadge of={{ status: taskStatus }} />
      ) : (
        <Badge tone={status === "failed" ? "bad" : "idle"}>{status}</Badge>
      )}
      <Time at={at} />
    </li>
  );
}
