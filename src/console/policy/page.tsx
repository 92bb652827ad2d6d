import type { JSX } from "preact";
import type { Defaults, OwnerPolicy } from "../../protocol/api/policy.ts";
import { may, signedIn } from "../state/account.ts";
import { POLLED, useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { BudgetFields, budgetIn } from "../ui/budget.tsx";
import { Card } from "../ui/cards.tsx";
import { Checkbox, Field } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { DefaultsFields, defaultsFrom } from "./defaults.tsx";

const SWITCHES = {
  anyHost: "Forbid allowing every host",
  publicPreviews: "Forbid public previews",
  agentPush: "Forbid the agent's own push",
} as const;

export function Policy(): JSX.Element {
  const { paddock } = signedIn();
  const policy = useRead(["policy"], () => paddock.getPolicy(), POLLED);
  /** Read afresh, so that it keeps what another admin has changed elsewhere in it. */
  async function change(edit: (now: OwnerPolicy) => OwnerPolicy): Promise<void> {
    const now = await paddock.getPolicy();
    await paddock.putPolicy({ ...now, ...edit(now) });
    await policy.refetch();
  }
  const setRepo = (pattern: string, edit: (now?: Defaults) => Defaults): Promise<void> =>
    change(({ repos }) => ({ repos: { ...repos, [pattern]: edit(repos?.[pattern]) } }));
  const dropRepo = (pattern: string): Promise<void> =>
    change(({ repos: { [pattern]: _, ...repos } = {} }) => ({ repos }));
  const saveLimits: Submit = (values) => {
    const forbidden = Object.keys(SWITCHES).flatMap((name) => (values[name] ? [[name, false]] : []));
    return change(() => ({ limits: { ...Object.fromEntries(forbidden), budget: budgetIn(values) } }));
  };
  const saveDefaults: Submit = (values) => change(({ defaults }) => ({ defaults: defaultsFrom(values, defaults) }));
  const addRepo: Submit = ({ pattern = "" }) => setRepo(pattern, (now) => now ?? {});

  const remove = (pattern: string): JSX.Element => (
    <ActionButton
      verb="Remove"
      needs="admin"
      run={() => dropRepo(pattern)}
      question={`Remove the defaults for ${pattern}?`}
    >
      Sandboxes that exist keep them.
    </ActionButton>
  );

  const forms = ({ limits = {}, defaults = {}, repos = {} }: OwnerPolicy): JSX.Element => (
    <>
      <Form
        key={JSON.stringify(limits)}
        verb="Save limits"
        draft="policy.limits"
        needs="admin"
        onSubmit={saveLimits}
        class="card"
      >
        <h2>Limits, which also cut down the sandboxes and tasks that exist</h2>
        <fieldset class="row wrap" aria-label="What is forbidden">
          {Object.entries(SWITCHES).map(([name, label]) => (
            <Checkbox key={name} label={label} name={name} defaultChecked={Reflect.get(limits, name) === false} />
          ))}
        </fieldset>
        <BudgetFields budget={limits.budget} largest />
      </Form>
      <Form
        key={`defaults ${JSON.stringify(defaults)}`}
        verb="Save defaults"
        draft="policy.defaults"
        needs="admin"
        onSubmit={saveDefaults}
        class="card"
      >
        <h2>Defaults for every new sandbox and task</h2>
        <DefaultsFields {...defaults} />
      </Form>
      {Object.entries(repos).map(([pattern, own]) => (
        <Card key={pattern} title={`More defaults for ${pattern}`} controls={remove(pattern)}>
          <Form
            key={JSON.stringify(own)}
            verb="Save"
            draft={`policy.repos.${pattern}`}
            needs="admin"
            onSubmit={(values) => setRepo(pattern, (now) => defaultsFrom(values, now))}
          >
            <DefaultsFields {...own} />
          </Form>
        </Card>
      ))}
      <Form verb="Add repositories" draft="policy.pattern" needs="admin" onSubmit={addRepo} class="card">
        <Field label="Repositories with more defaults" name="pattern" placeholder="acme/*" class="wide" required />
      </Form>
    </>
  );
  const text = (shown: OwnerPolicy): JSX.Element => (
    <div class="card stack">
      <small>An admin sets these defaults and limits.</small>
      <pre>{JSON.stringify(shown, null, 2)}</pre>
    </div>
  );
  return <Loaded query={policy}>{may("admin") ? forms : text}</Loaded>;
}
