import type { JSX } from "preact";
import { RepositoryFields } from "../github/repository-fields.tsx";
import { signedIn } from "../state/account.ts";
import { go, sandboxLink } from "../state/route.ts";
import { BudgetFields, budgetIn } from "../ui/budget.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";

export function SandboxForm(): JSX.Element {
  return (
    <Form verb="Create sandbox" kind="primary" draft="sandbox" onSubmit={create} class="card">
      <RepositoryFields />
      <Field label="Name" name="name" placeholder="Optional" />
      <BudgetFields usual="Default" />
    </Form>
  );
}

async function create({ repo, ref, name, ...more }: Values, idempotencyKey: string): Promise<void> {
  if (ref && !repo) throw new Error("A branch needs a repository.");
  const { id } = await signedIn().paddock.createSandbox({
    name: name ?? `sandbox-${idempotencyKey.slice(0, 4)}`,
    repo: repo ? { url: repo, ref } : undefined,
    budget: budgetIn(more),
    idempotencyKey,
  });
  go(sandboxLink(id));
}
