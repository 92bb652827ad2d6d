import type { JSX } from "preact";
import { limits } from "../../protocol/limits/index.ts";
import { mode } from "../../protocol/sessions/session.ts";
import { deliveryKind } from "../../protocol/tasks/creation.ts";
import type { Task, TaskTry } from "../../protocol/tasks/task.ts";
import { ModeOption } from "../conversation/composer.tsx";
import { RepositoryFields } from "../github/repository-fields.tsx";
import { askingForKeys } from "../providers/ask-for-key.tsx";
import { signedIn } from "../state/account.ts";
import { useRead } from "../state/query.ts";
import { go, route, taskLink } from "../state/route.ts";
import { agentChoices } from "../ui/agent-choices.ts";
import { BudgetFields, budgetIn } from "../ui/budget.tsx";
import { Checkbox, Field, Select, SelectField } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { wordsIn } from "../ui/format.ts";
import { PullRequestFields, pullRequestSettings } from "../ui/pull-request.tsx";

/** No agent can have these names. */
const [EVERY_AGENT, SAME_TRIES] = ["*", "="];
const TRY_CHOICES = Object.fromEntries(
  Array.from({ length: limits.tries }, (_, n) => [n + 1, n ? `${n + 1} tries` : "1 try"]),
);
export const DELIVERY_CHOICES = { diff: "A diff", branch: "A branch", pull_request: "A pull request" };

type TryChoice = Pick<Partial<TaskTry>, "agent" | "model" | "effort">;

/** With `like`, it begins as a copy of that task. */
export function TaskForm({ like }: { like?: Task }): JSX.Element {
  const known = useRead(["agents"], () => signedIn().paddock.listOwnerAgents()).data?.items ?? [];
  const withKeys = known.filter(({ hasCredential }) => hasCredential);
  const choices = {
    ...(like && { [SAME_TRIES]: like.tries.length === 1 ? "The same agent" : `The same ${like.tries.length} agents` }),
    "": "Default agent",
    ...agentChoices(known),
    [EVERY_AGENT]: withKeys.length > 1 ? `Each of ${withKeys.length} agents` : "Each agent",
  };
  function triesOf({ agent, model, tries }: Values): TryChoice[] {
    let each: TryChoice[] = [{ agent: agent === EVERY_AGENT ? undefined : agent }];
    if (agent === EVERY_AGENT && withKeys.length > 0) each = withKeys.map(({ agent }) => ({ agent }));
    if (agent === SAME_TRIES && like) each = like.tries.map(({ agent, model, effort }) => ({ agent, model, effort }));
    if (model && each.length > 1) throw new Error("A model belongs to one agent. Choose that agent.");
    const all = Array.from({ length: Number(tries) }, () => each).flat();
    if (all.length > limits.tries)
      throw new Error(`That makes ${all.length} tries, and a task may have ${limits.tries}.`);
    return all.map((one) => ({ ...one, ...(model && { model }) }));
  }
  return (
    <Form
      verb="Start task"
      kind="primary"
      draft={like ? `${like.id}.copy` : "task"}
      onSubmit={async (values, key) => start(values, key, triesOf(values), like)}
      onKeyDown={startOnlyDeliberately}
      class="task-form prompt-box"
    >
      <textarea
        name="prompt"
        aria-label="Task"
        placeholder="Describe a task, as you would to a colleague"
        defaultValue={like?.prompt}
        required
      />
      <div class="fields">
        <RepositoryFields usual={like?.repo} />
        <Field label="Check" name="check" placeholder="Such as npm test" defaultValue={like?.check?.command} />
        <SelectField name="deliver" label="Deliver" choices={DELIVERY_CHOICES} usual={like?.deliver ?? "diff"} />
      </div>
      {like && (
        <small class="below">
          A copy has its task's agents, hosts, rules and limits. Its other settings are the defaults.
        </small>
      )}
      <details>
        <summary>Budget, model, install, hosts and reviewers</summary>
        <div class="fields">
          <BudgetFields
            budget={like?.budget}
            usual={like?.budget === null ? "None" : "Default"}
            onInvalid={({ currentTarget }) => currentTarget.closest("details")?.toggleAttribute("open", true)}
          />
          <Field label="Model" name="model" placeholder="Default" />
          <Field label="Install command" name="install" placeholder="From the lockfile" />
          <Field
            label="Allowed hosts"
            name="hosts"
            placeholder="Default"
            defaultValue={like?.egress.allow?.join(" ")}
          />
          <PullRequestFields />
          <Checkbox label="Skip the install" name="skipInstall" />
        </div>
      </details>

      <Select name="agent" label="Agent" choices={choices} usual={like ? SAME_TRIES : ""} />
      <Select name="tries" label="Tries" choices={TRY_CHOICES} usual="1" />
      <ModeOption usual={like?.mode ?? "build"} />
      <Checkbox label="Ask before acting" name="ask" defaultChecked={like?.approvals === "ask"} />
    </Form>
  );
}

/** A plain Enter would start the task before its other fields are filled in. */
function startOnlyDeliberately(event: KeyboardEvent & { currentTarget: HTMLFormElement }): void {
  if (event.key !== "Enter" || event.isComposing) return;
  const isDeliberate = event.ctrlKey || event.metaKey;
  if (isDeliberate || event.target instanceof HTMLInputElement) event.preventDefault();
  if (isDeliberate) event.currentTarget.requestSubmit();
}

async function start(values: Values, idempotencyKey: string, tries: TryChoice[], like?: Task): Promise<void> {
  const { prompt = "", repo, ref, check, deliver, install, skipInstall, hosts, ask } = values;
  if (!repo && deliver !== "diff") throw new Error("A branch or a pull request needs a repository.");
  if (!repo && (ref || install)) throw new Error(`${ref ? "A branch" : "An install command"} needs a repository.`);
  const from = route.value;
  const create = (): Promise<Task> =>
    signedIn().paddock.createTask({
      prompt,
      mode: mode.parse(values.mode),
      repo: repo ? { url: repo, ref, install: skipInstall ? false : install } : undefined,
      check: check ? { ...like?.check, command: check } : undefined,
      deliver: deliveryKind.parse(deliver),
      ...pullRequestSettings(values),
      tries,
      timeoutMs: like?.timeoutMs,
      approvals: ask ? "ask" : "never",
      budget: budgetIn(values) ?? (like?.budget === null ? null : undefined),
      egress: hosts || like ? { ...like?.egress, allow: wordsIn(hosts ?? "") } : undefined,
      checkKeys: true,
      idempotencyKey,
    });
  const { id } = await askingForKeys(create);
  // The user may have gone elsewhere meanwhile.
  if (route.value === from) go(taskLink(id));
}
