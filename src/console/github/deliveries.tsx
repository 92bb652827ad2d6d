import type { JSX } from "preact";
import { deliveryStatus, type GitHubDelivery } from "../../protocol/api/github.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { taskLink, useParam } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/cards.tsx";
import { Picker } from "../ui/fields.tsx";
import { Row, Rows } from "../ui/rows.tsx";

const CHOICES = [["", "Every status"], ...deliveryStatus.options.map((each) => [each, each] as const)] as const;
const AT_A_TIME = 25;

export function Deliveries(): JSX.Element {
  const { paddock } = signedIn();
  const [chosen = "", choose] = useParam("status");
  const status = deliveryStatus.options.filter((each) => each === chosen);
  const deliveries = useList(
    ["github", "deliveries", chosen],
    (paging) => paddock.listGitHubDeliveries({ status, limit: AT_A_TIME, ...paging }),
    POLLED,
  );
  const filter = (
    <Picker label="Status" choices={CHOICES} value={chosen} choose={(value) => choose(value || undefined)} />
  );
  return (
    <Card title="What GitHub has sent" controls={filter}>
      <Rows query={deliveries} label="Deliveries" class="dense" empty="Nothing yet.">
        {(delivery) => <Delivery key={delivery.id} {...delivery} />}
      </Rows>
    </Card>
  );
}

function Delivery({ event, repo, number, sender, status, reason, task, at }: GitHubDelivery): JSX.Element {
  const facts = [number ? `${repo}#${number}` : repo, sender, reason];
  return (
    <Row title={event} href={task && taskLink(task)} facts={facts} at={at}>
      <Badge>{status}</Badge>
    </Row>
  );
}
