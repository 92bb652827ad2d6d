import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../state/action.ts";
import { Button } from "../ui/button.tsx";
import { Form } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { Problem } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

export function Usage(): JSX.Element {
  const { record, canManage } = useSandbox();
  const { usage, budget } = record;
  const [changing, setChanging] = useState(false);
  const exact = `${usage.inputTokens.toLocaleString("en")} in, ${usage.outputTokens.toLocaleString("en")} out`;
  return (
    <div class="row wrap">
      <div class="usage" title={exact}>
        <small>
          <b>{count(usage.tokens)}</b> {budget ? `of ${count(budget.tokens)} tokens` : "tokens, no budget"}
        </small>
        {budget && (
          <meter
            aria-label="Budget used"
            value={usage.tokens / (budget.tokens || 1)}
            low={0.8}
            high={0.99}
            optimum={0}
          />
        )}
      </div>
      {changing && <BudgetForm verb="Set budget" done={() => setChanging(false)} />}
      {canManage && (
        <Button kind="quiet" onClick={() => setChanging(!changing)}>
          {changing ? "Cancel" : "Change budget"}
        </Button>
      )}
    </div>
  );
}

export function BudgetForm({ verb, done }: { verb: string; done?: () => void }): JSX.Element {
  const { sandbox, record } = useSandbox();
  const action = useAction();
  async function change(budget: { tokens: number } | null): Promise<void> {
    await sandbox.update({ budget });
    done?.();
  }
  return (
    <Form action={action} onSubmit={({ tokens }) => change({ tokens: Number(tokens) })} class="row wrap">
      <Problem error={action.error} />
      <input
        name="tokens"
        type="number"
        aria-label="New budget"
        min={record.usage.tokens + 1}
        placeholder="Tokens in all"
        required
      />
      <Button type="submit" busy={action.busy}>
        {verb}
      </Button>
      {record.budget && (
        <Button busy={false} onClick={() => action.run(() => change(null))}>
          Lift budget
        </Button>
      )}
    </Form>
  );
}
