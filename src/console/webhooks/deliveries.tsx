import type { JSX } from "preact";
import type { WebhookDelivery } from "../../protocol/api/webhooks.ts";
import { plural } from "../../protocol/quantities.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { taskLink } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { moment } from "../ui/format.ts";
import { Row, Rows } from "../ui/rows.tsx";

const AT_A_TIME = 5;

export function Deliveries({ name }: { name: string }): JSX.Element {
  const { paddock } = signedIn();
  const deliveries = useList(
    ["webhooks", name],
    (paging) => paddock.listWebhookDeliveries({ name, limit: AT_A_TIME, ...paging }),
    POLLED,
  );
  return (
    <Rows query={deliveries} label="Deliveries" class="dense" empty="Nothing has been sent yet.">
      {(delivery) => <Delivery key={delivery.id} {...delivery} />}
    </Rows>
  );
}

function Delivery(delivery: WebhookDelivery): JSX.Element {
  const { type, task, status, attempts, responseStatus, reason, nextAttemptAt, createdAt } = delivery;
  const facts = [
    plural(attempts, "attempt"),
    reason ?? (responseStatus && `HTTP ${responseStatus}`),
    nextAttemptAt && `next at ${moment(nextAttemptAt)}`,
  ];
  return (
    <Row title={type} href={taskLink(task)} facts={facts} at={createdAt}>
      <Badge>{status}</Badge>
    </Row>
  );
}
