import type { JSX } from "preact";
import { deliveryStatus, type GitHubDelivery } from "../../protocol/api/github.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { taskLink, useParam } from "../state/route.ts";
import { Picker } from "../ui/fields.tsx";
import { Rows } from "../ui/rows.tsx";
import { Badge } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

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
  return (
    <section class="card" aria-label="Deliveries">
      <div class="stack">
        <div class="row">
          <h2 class="grow">What GitHub has sent</h2>
          <Picker label="Status" choices={CHOICES} value={chosen} choose={(value) => choose(value || undefined)} />
        </div>
      </div>
      <Rows query={deliveries} label="Deliveries" class="dense" empty={<p class="more">Nothing yet.</p>}>
        {(delivery) => <Row key={delivery.id} {...delivery} />}
      </Rows>
    </section>
  );
}

function Row({ event, repo, number, sender, status, reason, task, at }: GitHubDelivery): JSX.Element {
  const facts = [number ? `${repo}#${number}` : repo, sender, reason];
  return (
    <li>
      <div class="grow verbatim">
        {task ? <a href={taskLink(task)}>{event}</a> : event} <small>{facts.filter(Boolean).join(" · ")}</small>
      </div>
      <Badge tone={TONES[status]}>{status}</Badge>
      <Time at={at} />
    </li>
  );
}
