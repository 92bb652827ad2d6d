import type { JSX } from "preact";
import { deliveryStatus, type GitHubDelivery } from "../../protocol/api/github.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { Card } from "../ui/card.tsx";
import { Picker } from "../ui/fields.tsx";
import { EventRow, Rows } from "../ui/rows.tsx";
import { Badge } from "../ui/states.tsx";

const TONES = { pending: "warn", handled: "good", ignored: "idle", failed: "bad" } as const;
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
  const rows = (
    <Rows query={deliveries} label="Deliveries" class="dense" empty={<p class="more">Nothing yet.</p>}>
      {(delivery) => <Row key={delivery.id} {...delivery} />}
    </Rows>
  );
  return <Card title="What GitHub has sent" controls={filter} rows={rows} />;
}

function Row({ event, repo, number, sender, status, reason, task, at }: GitHubDelivery): JSX.Element {
  const facts = [number ? `${repo}#${number}` : repo, sender, reason];
  return (
    <EventRow title={event} task={task} facts={facts} at={at}>
      <Badge tone={TONES[status]}>{status}</Badge>
    </EventRow>
  );
}
