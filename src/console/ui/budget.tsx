import type { JSX } from "preact";
import { useState } from "preact/hooks";
import {
  amountsOf,
  type Budget,
  costOf,
  describeUnpriced,
  describeUsd,
  describeUse,
  UNITS,
  type Used,
} from "../../protocol/cost.ts";
import { count, dollars, runningTime } from "../../protocol/quantities.ts";
import { may } from "../state/account.ts";
import { ActionButton } from "./action-button.tsx";
import { Button } from "./button.tsx";
import { Field, Input } from "./fields.tsx";
import { Form, type Values } from "./form.tsx";

interface Props {
  /** A sandbox or a task. */
  readonly of: { readonly budget: Budget | null; readonly usage: Used; readonly containerMs: number };
  readonly update: (changes: { budget: Budget | null }) => Promise<unknown>;
}

/** Without `update`, its budget is not the user's to change. */
export function Usage({ of, update }: Pick<Props, "of"> & { update: Props["update"] | undefined }): JSX.Element {
  const { usage, budget, containerMs } = of;
  const [changing, setChanging] = useState(false);
  const used = amountsOf(costOf(usage));
  const share = Math.max(
    ...UNITS.map((unit) => (budget?.[unit] === 0 ? 1 : used[unit] / (budget?.[unit] ?? Infinity))),
  );
  const exact = [describeUse(usage, budget), usage.unpricedTokens && describeUnpriced(usage.unpricedTokens)];
  return (
    <>
      <div class="usage" title={exact.filter(Boolean).join(". ")}>
        <small>
          <b>{describeUsd(usage)}</b>
          {budget?.usd !== undefined && usage.usd === null && `, counted as ${dollars(used.usd)}`}
          {budget?.usd !== undefined && ` of ${dollars(budget.usd)}`} · {count(usage.tokens)}
          {budget?.tokens !== undefined && ` of ${count(budget.tokens)}`} tokens{budget ? "" : ", no budget"} · ran{" "}
          {runningTime(containerMs)}
        </small>
        {budget && <meter aria-label="Budget used" value={share} low={0.8} high={0.99} optimum={0} />}
      </div>

      {update && may("manager") && (
        <Button kind="quiet" onClick={() => setChanging(!changing)}>
          {changing ? "Cancel" : "Change budget"}
        </Button>
      )}
      {update && changing && <BudgetForm of={of} update={update} verb="Set budget" done={() => setChanging(false)} />}
    </>
  );
}

export function BudgetForm({ of, update, verb, done }: Props & { verb: string; done?: () => void }): JSX.Element {
  const used = amountsOf(costOf(of.usage));
  async function change(budget: Budget | null): Promise<void> {
    await update({ budget });
    done?.();
  }
  /** A limit whose field is left blank stays as it is. */
  async function submit(values: Values): Promise<void> {
    const given = budgetIn(values);
    if (!given) throw new Error("Give dollars, tokens or both.");
    await change({ ...of.budget, ...given });
  }
  return (
    <div class="row wrap">
      <Form verb={verb} needs="manager" onSubmit={submit}>
        <Input
          label="New budget in dollars"
          name="usd"
          type="number"
          step="any"
          min={used.usd}
          placeholder="In dollars"
        />
        <Input label="New budget in tokens" name="tokens" type="number" min={used.tokens + 1} placeholder="In tokens" />
      </Form>
      {of.budget && <ActionButton verb="Lift budget" needs="manager" run={() => change(null)} />}
    </div>
  );
}

interface FieldsProps {
  readonly budget?: Budget | null | undefined;
  /** What holds while both fields are blank. */
  readonly usual?: string;
  /** It is a limit on budgets. */
  readonly largest?: boolean;
  readonly onInvalid?: (event: { currentTarget: HTMLInputElement }) => void;
}

/** For a form, whose values `budgetIn` reads. */
export function BudgetFields({ budget, usual = "No limit", largest, ...events }: FieldsProps): JSX.Element {
  const number = { type: "number", min: 0, ...events } as const;
  return (
    <>
      <Field
        {...number}
        label={largest ? "Largest dollar budget" : "Dollar budget"}
        name="usd"
        step="any"
        placeholder={usual}
        defaultValue={budget?.usd}
      />
      <Field
        {...number}
        label={largest ? "Largest token budget" : "Token budget"}
        name="tokens"
        placeholder={usual}
        defaultValue={budget?.tokens}
      />
      {usual === "Default" && <small class="below">A budget in either unit replaces the default one in both.</small>}
    </>
  );
}

export function budgetIn({ usd, tokens }: Values): Budget | undefined {
  if (!usd && !tokens) return undefined;
  return { ...(usd && { usd: Number(usd) }), ...(tokens && { tokens: Number(tokens) }) };
}
