import type { JSX } from "preact";
import type { WebhookDelivery } from "../../protocol/api/webhooks.ts";
import { plural } from "../../protocol/quantities.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { taskLink } from "../state/route.ts";
import { moment } from "../ui/format.ts";
import { Rows } from "../ui/rows.tsx";
import { Badge } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

const TONES = { pending: "warn", delivered: "good", failed: "bad" } as const;
const AT_A_TIME = 5;

export function Deliveries({ name }: { name: string }): JSX.Element {
  const { paddock } = signedIn();
  const deliveries = useList(
    ["webhooks", name],
    (paging) => paddock.listWebhookDeliveries({ name, limit: AT_A_TIME, ...paging }),
    POLLED,
  );
  return (
    <Rows query={deliveries} label="Deliveries" class="dense" empty={<p class="more">Nothing has been sent yet.</p>}>
      {(delivery) => <Row key={delivery.id} {...delivery} />}
    </Rows>
  );
}

function Row(delivery: WebhookDelivery): JSX.Element {
  const { type, task, status, attempts, responseStatus, reason, nextAttemptAt, createdAt } = delivery;
  const facts = [
    plural(attempts, "attempt"),
    reason ?? (responseStatus && `HTTP ${responseStatus}`),
    nextAttemptAt && `next at ${moment(nextAttemptAt)}`,
  ];
  return (
    <li>
      <div class="grow verbatim">
        <a href={taskLink(task)}>{type}</a> <small>{facts.filter(Boolean).join(" · ")}</small>
      </div>
      <Badge tone={TONES[status]}>{status}</Badge>
      <Time at={createdAt} />
    </li>
  );
}
