import type { JSX } from "preact";
import { actorName } from "../../protocol/actor.ts";
import { type ActivityEntry, activityOutcome, describeEntry, OUTSIDE_TASKS } from "../../protocol/api/activity.ts";
import { isoTime } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits/index.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import { signedIn } from "../state/account.ts";
import { allOf, POLLED, useList } from "../state/query.ts";
import { go, link, linkWith, type Params, route } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { Download } from "../ui/download.tsx";
import { Checkbox, Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { Row, Rows } from "../ui/rows.tsx";
import { Empty } from "../ui/states.tsx";

const NONE = (
  <Empty icon="pulse" title="Nothing like that is on record">
    Every change, terminal, download and refusal is kept here for {limits.activityMs / DAY_MS} days.
  </Empty>
);

export function Activity(): JSX.Element {
  const { paddock } = signedIn();
  const { person, sandbox, task, day, outcome } = route.value.params;
  // A date field's day begins at midnight where the user is.
  const midnight = new Date(`${day}T00:00`).getTime();
  const filter = {
    person,
    sandbox,
    task,
    outcome: activityOutcome.safeParse(outcome).data,
    since: Number.isNaN(midnight) ? undefined : isoTime(midnight),
  };
  const via = sandbox || task ? [] : OUTSIDE_TASKS;
  const entries = useList(
    ["activity", filter],
    (paging) => paddock.listActivity({ ...filter, via, ...paging }),
    POLLED,
  );

  async function asLines(): Promise<Response> {
    const all = await allOf((paging) => paddock.listActivity({ ...filter, limit: limits.pageItems, ...paging }));
    return new Response(all.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  }
  const apply = async (values: Values): Promise<void> => go(link(["activity"], values));
  return (
    <>
      <Form key={linkWith({})} verb="Filter" needs="viewer" onSubmit={apply} class="card">
        <Field label="Person" name="person" placeholder="Anyone" defaultValue={person} />
        <Field label="Sandbox" name="sandbox" placeholder="A name or an id" defaultValue={sandbox} />
        <Field label="Task" name="task" placeholder="An id" defaultValue={task} />
        <Field label="Since" name="day" type="date" defaultValue={day} />
        <Checkbox label="Only refusals" name="outcome" value="refused" defaultChecked={outcome === "refused"} />
      </Form>
      <div class="row wrap">
        <small class="grow">{via.length > 0 && "The steps that a task took by itself are shown under its id."}</small>
        <Download text="Export JSON lines" name="activity.jsonl" read={asLines} />
      </div>
      <Rows query={entries} label="Activity" class="card" empty={NONE}>
        {(entry) => <Entry key={entry.id} {...entry} />}
      </Rows>
    </>
  );
}

function Entry(entry: ActivityEntry): JSX.Element {
  const { at, actor, via, sandbox, sandboxName, task, outcome } = entry;
  const who = actorName(actor);
  const filterBy = (params: Params, text: string): JSX.Element => <a href={linkWith(params)}>{text}</a>;
  const facts = [
    actor.person ? filterBy({ person: actor.person }, who) : who,
    actor.person && actor.tokenName,
    via,
    sandbox && filterBy({ sandbox }, sandboxName ?? sandbox),
    task && filterBy({ task }, `task ${task}`),
  ];
  return (
    <Row title={describeEntry(entry)} facts={facts} at={at}>
      {outcome !== "done" && <Badge>{outcome}</Badge>}
    </Row>
  );
}
