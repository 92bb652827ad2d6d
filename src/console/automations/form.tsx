import type { JSX } from "preact";
import { limits } from "../../protocol/limits/index.ts";
import { count } from "../../protocol/quantities.ts";
import { deliveryKind } from "../../protocol/tasks/creation.ts";
import { RepositoryFields } from "../github/repository-fields.tsx";
import { signedIn } from "../state/account.ts";
import { DELIVERY_CHOICES } from "../tasks/form.tsx";
import { Field, SelectField } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";

const TRIGGERS = { github: "A mention on GitHub", cron: "A schedule" };

const numberOf = (text: string | undefined): number | undefined => (text === undefined ? undefined : Number(text));

export function AutomationForm({ taken }: { taken: string[] }): JSX.Element {
  const add: Submit = async ({ name = "", repo, ref, cron, timeZone, mention, label, prompt, check, ...more }) => {
    if (taken.includes(name.toLowerCase())) throw new Error(`There is an automation named ${name} already.`);
    const isSchedule = more.trigger === "cron";
    await signedIn().paddock.putAutomation({
      name,
      on: isSchedule ? { cron, timeZone } : { github: { repo: String(repo), mention, label } },
      task: {
        prompt,
        repo: ref || (isSchedule && repo) ? { url: isSchedule ? repo : undefined, ref } : undefined,
        check: check ? { command: check } : undefined,
        deliver: deliveryKind.parse(more.deliver),
      },
      caps: { tasksPerDay: numberOf(more.tasks), tokensPerDay: numberOf(more.tokens), usdPerDay: numberOf(more.usd) },
    });
  };
  return (
    <Form verb="Add automation" needs="admin" kind="primary" draft="automation" onSubmit={add} class="card">
      {({ trigger }) => fieldsFor(trigger?.[0] === "cron")}
    </Form>
  );
}

function fieldsFor(isSchedule: boolean): JSX.Element {
  return (
    <>
      <fieldset class="row wrap">
        <Field label="Name" name="name" placeholder="site" required />
        <SelectField name="trigger" label="Starts on" choices={TRIGGERS} usual="github" />
        <RepositoryFields required={!isSchedule} />
      </fieldset>
      <fieldset class="row wrap">
        {isSchedule ? (
          <>
            <Field key="cron" label="Cron line" name="cron" placeholder="0 6 * * 1-5" required />
            <Field
              key="zone"
              label="Time zone"
              name="timeZone"
              defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone}
            />
          </>
        ) : (
          <>
            <Field key="mention" label="Mention" name="mention" placeholder="@paddock" />
            <Field key="label" label="Or an issue's label" name="label" placeholder="None" />
          </>
        )}
        <Field label="Check" name="check" placeholder="Such as npm test" />
        <SelectField name="deliver" label="Deliver" choices={DELIVERY_CHOICES} usual="pull_request" />
      </fieldset>
      <textarea
        name="prompt"
        aria-label="Task"
        rows={3}
        placeholder={isSchedule ? "Describe the task" : "Instructions for every task, if any"}
        required={isSchedule}
      />
      <Field label="Tasks a day" name="tasks" type="number" min={0} placeholder={count(limits.defaultTasksPerDay)} />
      <Field label="Dollars a day" name="usd" type="number" min={0} step="any" placeholder="No limit" />
      <Field label="Tokens a day" name="tokens" type="number" min={0} placeholder={count(limits.defaultTokensPerDay)} />
    </>
  );
}
