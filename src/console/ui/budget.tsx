import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../protocol/quantities.ts";
import { may } from "../state/account.ts";
import { ActionButton } from "./action-button.tsx";
import { Button } from "./button.tsx";
import { Input } from "./fields.tsx";
import { Form } from "./form.tsx";

type Budget = { readonly tokens: number } | null;

interface Props {
  /** A sandbox or a task. */
  readonly of: {
    readonly budget: Budget;
    readonly usage: { readonly tokens: number; readonly inputTokens?: number; readonly outputTokens?: number };
  };
}
type Update = (changes: { budget: Budget }) => Promise<unknown>;

export function Usage({ of, update }: Props & { update: Update }): JSX.Element {
  const { usage, budget } = of;
  const [changing, setChanging] = useState(false);
  const [all, input, output] = [usage.tokens, usage.inputTokens, usage.outputTokens].map((n) =>
    n?.toLocaleString("en"),
  );
  const exact = input ? `${input} in, ${output} out` : all;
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
      {changing && <BudgetForm of={of} update={update} verb="Set budget" done={() => setChanging(false)} />}
      {may("manager") && (
        <Button kind="quiet" onClick={() => setChanging(!changing)}>
          {changing ? "Cancel" : "Change budget"}
        </Button>
      )}
    </div>
  );
}

interface FormProps extends Props {
  readonly update: Update;
  readonly verb: string;
  readonly done?: () => void;
}

export function BudgetForm({ of, update, verb, done }: FormProps): JSX.Element {
  async function change(budget: Budget): Promise<void> {
    await update({ budget });
    done?.();
  }
  return (
    <div class="row wrap">
      <Form verb={verb} needs="manager" onSubmit={({ tokens }) => change({ tokens: Number(tokens) })}>
        <Input
          label="New budget"
          name="tokens"
          type="number"
          min={of.usage.tokens + 1}
          placeholder="In tokens"
          required
        />
      </Form>
      {of.budget && <ActionButton verb="Lift budget" needs="manager" run={() => change(null)} />}
    </div>
  );
}
