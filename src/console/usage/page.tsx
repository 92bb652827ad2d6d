import type { JSX } from "preact";
import { dayOf, type UsageGroup, type UsageReport } from "../../protocol/api/usage.ts";
import { describeUnpriced, describeUsd } from "../../protocol/cost.ts";
import { limits } from "../../protocol/limits/index.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import { count, dollars, runningTime } from "../../protocol/quantities.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList, useRead } from "../state/query.ts";
import { link, useParam } from "../state/route.ts";
import { Card, Disclosure } from "../ui/cards.tsx";
import { Field, Picker } from "../ui/fields.tsx";
import { Form, type Submit, type Values } from "../ui/form.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Bars, DayChart } from "./charts.tsx";

const PERIODS = [7, limits.defaultUsageDays, 90, 365].map((days) => [String(days), `Last ${days} days`] as const);

export function UsagePage(): JSX.Element {
  const [asked, setDays] = useParam("days");
  const days = PERIODS.find(([each]) => each === asked)?.[0] ?? String(limits.defaultUsageDays);
  const since = dayOf(Date.now() - (Number(days) - 1) * DAY_MS);
  const { paddock } = signedIn();
  const report = useRead(["usage", since], () => paddock.getUsage({ since, limit: limits.pageItems }), POLLED);
  return (
    <>
      <div class="row">
        <Picker label="Period" choices={PERIODS} value={days} choose={setDays} />
      </div>
      <Loaded query={report}>{(read) => <Overview {...read} />}</Loaded>
      <Card title="By model">
        <Group by="model" since={since} />
      </Card>
      <Card title="By repository">
        <Group by="repo" since={since} />
      </Card>
      <Disclosure title="By person">
        <Group by="person" since={since} />
      </Disclosure>
      <Disclosure title="By label">
        <Group by="label" since={since} />
      </Disclosure>
      <QuotaForm />
    </>
  );
}

function Overview(report: UsageReport): JSX.Element {
  const { total, month } = report;
  return (
    <>
      <Card title="By day">
        <p>
          <b>{describeUsd(total)}</b> · {count(total.tokens)} tokens · {runningTime(total.containerMs)} of container
          time
        </p>
        <DayChart {...report} />
      </Card>
      {total.unpricedTokens && (
        <Notice tone="warn" controls={<a href={link(["prices"])}>Set a price</a>}>
          {describeUnpriced(total.unpricedTokens)}
        </Notice>
      )}
      {month.monthlyUsd !== undefined && (
        <Card title="This month's quota">
          <p>
            <b>{dollars(month.usedUsd)}</b> of {dollars(month.monthlyUsd)}
            {month.usedUsd >= month.monthlyUsd && ". It is spent, so model calls are refused."}
          </p>
          <meter
            aria-label="Quota used"
            value={month.monthlyUsd ? month.usedUsd / month.monthlyUsd : 1}
            low={0.8}
            high={0.99}
            optimum={0}
          />
        </Card>
      )}
    </>
  );
}

function QuotaForm(): JSX.Element {
  const { paddock, me } = signedIn();
  const set: Submit = ({ owner = me.owner, usd }) => paddock.setQuota({ owner, monthlyUsd: usd ? Number(usd) : null });
  const question = ({ owner = me.owner, usd }: Values): [string, string] | false =>
    !usd && [`Lift the monthly quota of ${owner}?`, "It may then spend any amount on models."];
  return (
    <Form verb="Set quota" needs="deployment" onSubmit={set} question={question} class="card">
      <h2>The most that an owner may spend on models in a month</h2>
      <Field label="Owner" name="owner" placeholder={me.owner} />
      <Field label="Dollars a month" name="usd" type="number" min={0} step="any" placeholder="No limit" />
    </Form>
  );
}

function Group({ by, since }: { by: UsageGroup; since: string }): JSX.Element {
  const { paddock } = signedIn();
  const rows = useList(["usage", since, by], (paging) => paddock.getUsage({ by, since, ...paging }), POLLED);
  return <Bars query={rows} by={by} />;
}
