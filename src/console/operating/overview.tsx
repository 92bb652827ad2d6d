import type { JSX } from "preact";
import type { OverviewItem, OverviewItems, OwnerOverview } from "../../protocol/api/overview.ts";
import { describeUse } from "../../protocol/cost.ts";
import { runningTime } from "../../protocol/quantities.ts";
import { signedIn } from "../state/account.ts";
import { useList } from "../state/query.ts";
import { link, sandboxLink, taskLink } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/cards.tsx";
import { Facts, Row } from "../ui/rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { causeOf } from "../ui/words.ts";

/** Each read asks several objects of every owner. */
const SELDOM = { refetchInterval: 15_000 };

const LINKS: Record<OverviewItem["kind"], (id: string) => string> = {
  task: taskLink,
  sandbox: sandboxLink,
  automation: () => link(["automations"]),
  webhook: () => link(["webhooks"]),
};

export function Overview(): JSX.Element {
  const owners = useList(["overview"], signedIn().paddock.getOverview, SELDOM);
  const none = (
    <Empty icon="branch" title="Nothing has run yet">
      What runs, what failed and what it costs will be here, for each owner.
    </Empty>
  );
  return (
    <Loaded query={owners}>
      {(all) => (all.length === 0 ? none : all.map((each) => <Owner key={each.owner} {...each} />))}
    </Loaded>
  );
}

function Owner({ owner, deleting, running, failed, month }: OwnerOverview): JSX.Element {
  if (deleting) return <Card title={owner}>It is being deleted.</Card>;
  return (
    <Card title={owner}>
      <Facts
        of={[
          `${running.count} running`,
          `${failed.count} failed`,
          `${describeUse(month, { usd: month.monthlyUsd })} this month`,
          `${runningTime(month.containerMs)} of containers`,
        ]}
      />
      <Items label="Running" owner={owner} {...running} />
      <Items label="Failed" owner={owner} {...failed} />
    </Card>
  );
}

function Items({ label, owner, count, items }: OverviewItems & { label: string; owner: string }): JSX.Element | null {
  if (count === 0) return null;
  // The other screens show only the owner that is signed in.
  const isOwn = owner === signedIn().me.owner;
  return (
    <ul class="rows dense" aria-label={label}>
      {items.map(({ kind, id, title, status, reason, at }) => (
        <Row
          key={kind + id}
          title={title}
          href={isOwn ? LINKS[kind](id) : undefined}
          facts={[kind, causeOf(reason)[0]]}
          at={at}
        >
          <Badge>{status}</Badge>
        </Row>
      ))}
      {count > items.length && (
        <li>
          <small class="grow">And {count - items.length} more.</small>
        </li>
      )}
    </ul>
  );
}
