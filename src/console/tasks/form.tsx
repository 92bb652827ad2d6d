import type { JSX } from "preact";
import type { AgentStatus } from "../../protocol/api/agents.ts";
import { limits } from "../../protocol/limits/index.ts";
import { count } from "../../protocol/quantities.ts";
import { mode } from "../../protocol/sessions/session.ts";
import { deliveryKind } from "../../protocol/tasks/creation.ts";
import type { Task } from "../../protocol/tasks/task.ts";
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

/** No agent can have this name. */
const EVERY_AGENT = "*";
const TRY_CHOICES = Object.fromEntries(
  Array.from({ length: limits.tries }, (_, n) => [n + 1, n ? `${n + 1} tries` : "1 try"]),
);
export const DELIVERY_CHOICES = { diff: "A diff", branch: "A branch", pull_request: "A pull request" };

/** With `like`, it begins as a copy of that task. */
export function TaskForm({ like }: { like?: Task }): JSX.Element {
  const agents = [...new Set(like?.tries.map(({ agent }) => agent))];
  const known = useRead(["agents"], () => signedIn().paddock.listOwnerAgents()).data?.items ?? [];
  const choices = {
    "": "Default agent",
    ...agentChoices(known),
    [EVERY_AGENT]: "Each agent",
  };
  return (
    <Form
      verb="Start task"
      kind="primary"
      draft={like ? `${like.id}.copy` : "task"}
      onSubmit={(values, key) => start(values, key, agents[1] ? agents : withKeys(known))}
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
      <details>
        <summary>Budget, model, install, hosts and reviewers</summary>
        <div class="fields">
          <BudgetFields
            budget={like?.budget}
            usualTokens={count(limits.defaultBudgetTokens)}
            onInvalid={({ currentTarget }) => currentTarget.closest("details")?.toggleAttribute("open", true)}
          />
          <Field label="Model" name="model" placeholder="Default" defaultValue={like?.tries[0]?.model} />
          <Field label="Install command" name="install" placeholder="From the lockfile" />
          <Field
            label="Allowed hosts"
            name="hosts"
            placeholder="No others"
            defaultValue={like?.egress.allow?.join(" ")}
          />
          <PullRequestFields />
          <Checkbox label="Skip the install" name="skipInstall" />
        </div>
      </details>

      <Select name="agent" label="Agent" choices={choices} usual={agents[1] ? EVERY_AGENT : (agents[0] ?? "")} />
      <Select
        name="tries"
        label="Tries"
        choices={TRY_CHOICES}
        usual={String(like ? like.tries.length / agents.length : 1)}
      />
      <ModeOption usual={like?.mode ?? "build"} />
      <Checkbox label="Ask before acting" name="ask" />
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

function withKeys(agents: readonly AgentStatus[]): string[] {
  return agents.filter(({ hasCredential }) => hasCredential).map(({ agent }) => agent);
}

/** `every` is what "Each agent" stands for. */
async function start(values: Values, idempotencyKey: string, every: readonly string[]): Promise<void> {
  const { prompt = "", repo, ref, check, deliver, agent, model, install, skipInstall, hosts, ask } = values;
  if (!repo && deliver !== "diff") throw new Error("A branch or a pull request needs a repository.");
  if (!repo && (ref || install)) throw new Error(`${ref ? "A branch" : "An install command"} needs a repository.`);
  if (model && agent === EVERY_AGENT) throw new Error("A model belongs to one agent. Choose that agent.");
  const agents = agent === EVERY_AGENT && every.length > 0 ? every : [agent === EVERY_AGENT ? undefined : agent];
  const from = route.value;
  const create = (): Promise<Task> =>
    signedIn().paddock.createTask({
      prompt,
      mode: mode.parse(values.mode),
      repo: repo ? { url: repo, ref, install: skipInstall ? false : install } : undefined,
      check: check ? { command: check } : undefined,
      deliver: deliveryKind.parse(deliver),
      ...pullRequestSettings(values),
      tries: Array.from({ length: Number(values.tries) }).flatMap(() => agents.map((each) => ({ agent: each, model }))),
      approvals: ask ? "ask" : "never",
      budget: budgetIn(values),
      egress: hosts ? { allow: wordsIn(hosts) } : undefined,
      checkKeys: true,
      idempotencyKey,
    });
  const { id } = await askingForKeys(create);
  // The user may have gone elsewhere meanwhile.
  if (route.value === from) go(taskLink(id));
}
