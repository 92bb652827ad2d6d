import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { AGENTS, type AgentName, agentName } from "../../protocol/agents.ts";
import { limits } from "../../protocol/limits/index.ts";
import { AgentOptions, beginSession } from "../sandbox/new-session.tsx";
import { signedIn } from "../state/account.ts";
import { useAction } from "../state/action.ts";
import { POLL_MS, useRead } from "../state/query.ts";
import { sandboxLink } from "../state/route.ts";
import { Button } from "../ui/button.tsx";
import { Field, Form, submitOnEnter, type Values } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { Notice, Problem } from "../ui/states.tsx";

export function TaskForm(): JSX.Element {
  const action = useAction();
  const ready = useRead(["agents"], agentsWithKeys, { refetchInterval: POLL_MS }).data;
  const [hasPrompt, setHasPrompt] = useState(false);
  return (
    <Form action={action} draft="sandbox" onSubmit={start} class="task-form">
      <div class="prompt-box">
        <textarea
          name="prompt"
          aria-label="Task"
          placeholder="Describe a task, as you would to a colleague"
          autofocus
          onInput={(event) => setHasPrompt(event.currentTarget.value.trim() !== "")}
          onKeyDown={submitOnEnter}
        />
        <div class="fields">
          <Field label="Repository">
            <input name="repo" placeholder="owner/repo or a URL" spellcheck={false} />
          </Field>
          <Field label="Branch">
            <input name="ref" placeholder="Default" spellcheck={false} />
          </Field>
          <Field label="Name">
            <input name="name" placeholder="From the task" spellcheck={false} />
          </Field>
          <Field label="Token budget">
            <input name="budget" type="number" min={0} placeholder={count(limits.defaultBudgetTokens)} />
          </Field>
        </div>
        <div class="controls">
          <AgentOptions preferred={ready?.[0]} />
          <Button kind="primary" type="submit" busy={action.busy}>
            {hasPrompt ? "Start task" : "Create sandbox"}
          </Button>
        </div>
      </div>
      <Problem error={action.error} />
      {ready?.length === 0 && (
        <Notice tone="idle">
          No agent has a key yet. Set <code>ANTHROPIC_API_KEY</code> or <code>OPENAI_API_KEY</code> in{" "}
          <code>.dev.vars</code> or as a Worker secret. An owner other than <code>default</code> also needs the admin to
          run <code>paddock rules grant</code>. Sandboxes work without one.
        </Notice>
      )}
    </Form>
  );
}

async function agentsWithKeys(): Promise<AgentName[]> {
  const { items } = await signedIn().paddock.listEgressRules();
  return agentName.options.filter((agent) =>
    items.some(({ credential, hosts }) => credential && hosts.some((host) => host.includes(AGENTS[agent].provider))),
  );
}

async function start(values: Values, key: string): Promise<void> {
  const { paddock } = signedIn();
  const { prompt, repo, ref, name, budget } = values;
  if (ref && !repo) throw new Error("A branch needs a repository.");
  const { id } = await paddock.createSandbox({
    name: name ?? nameFor(prompt ?? "sandbox", key),
    idempotencyKey: key,
    repo: repo ? { url: repo, ref } : undefined,
    budget: budget ? { tokens: Number(budget) } : undefined,
    labels: prompt ? { task: prompt.slice(0, limits.labelChars).toWellFormed() } : {},
  });
  const sandbox = paddock.sandbox(id);
  if (prompt) {
    // So that the task ends in a diff, even if it starts from nothing.
    if (!repo) await sandbox.registerCheckout({ install: false, idempotencyKey: `${key}-checkout` });
    await beginSession(sandbox, values, `${key}-session`);
  }
  location.hash = sandboxLink(id);
}

function nameFor(prompt: string, key: string): string {
  const words = prompt.toLowerCase().match(/[\p{L}\p{N}]{1,16}/gu) ?? [];
  return [...words.slice(0, 4), key.slice(0, 4)].join("-");
}
