import type { JSX } from "preact";
import { limits } from "../../protocol/limits/index.ts";
import { signedIn } from "../state/account.ts";
import { useAction } from "../state/action.ts";
import { go, sandboxLink } from "../state/route.ts";
import { Button } from "../ui/button.tsx";
import { Field, Form, type Values } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { Problem } from "../ui/states.tsx";

export function SandboxForm(): JSX.Element {
  const action = useAction();
  return (
    <Form action={action} draft="sandbox" onSubmit={create} class="sandbox-form card">
      <Field label="Repository">
        <input name="repo" placeholder="owner/repo or a URL" spellcheck={false} />
      </Field>
      <Field label="Branch">
        <input name="ref" placeholder="Default" spellcheck={false} />
      </Field>
      <Field label="Name">
        <input name="name" placeholder="Optional" spellcheck={false} />
      </Field>
      <Field label="Token budget">
        <input name="budget" type="number" min={0} placeholder={count(limits.defaultBudgetTokens)} />
      </Field>
      <Button kind="primary" type="submit" busy={action.busy}>
        Create sandbox
      </Button>
      <Problem error={action.error} />
    </Form>
  );
}

async function create({ repo, ref, name, budget }: Values, idempotencyKey: string): Promise<void> {
  if (ref && !repo) throw new Error("A branch needs a repository.");
  const { id } = await signedIn().paddock.createSandbox({
    name: name ?? `sandbox-${idempotencyKey.slice(0, 4)}`,
    repo: repo ? { url: repo, ref } : undefined,
    budget: budget ? { tokens: Number(budget) } : undefined,
    idempotencyKey,
  });
  go(sandboxLink(id));
}
