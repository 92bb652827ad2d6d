import type { JSX } from "preact";
import type { Price } from "../../protocol/api/usage.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Row, Rows } from "../ui/rows.tsx";

const RATES = [
  ["input", "Input"],
  ["output", "Output"],
  ["cacheRead", "Cache read"],
  ["cacheWrite", "Cache write"],
  ["cacheWrite1h", "One-hour cache write"],
] as const;

export function Prices(): JSX.Element {
  const { paddock } = signedIn();
  const prices = useList(["prices"], () => paddock.listPrices(), POLLED);
  const save: Submit = ({ model = "", input, output, ...cache }) => {
    const others = Object.fromEntries(Object.entries(cache).map(([rate, usd]) => [rate, Number(usd)]));
    return paddock.putPrice({ model, input: Number(input), output: Number(output), ...others });
  };
  const factsOf = (price: Price): (string | false)[] =>
    RATES.map(([rate, label]) => price[rate] !== undefined && `${label} $${price[rate]}`);
  return (
    <>
      <Form verb="Set price" needs="admin" kind="primary" draft="price" onSubmit={save} class="card">
        <h2>Dollars for a million tokens, in place of the built-in price</h2>
        <Field label="Model" name="model" placeholder="qwen3-coder*" required />
        {RATES.map(([rate, label]) => (
          <Field
            key={rate}
            label={label}
            name={rate}
            type="number"
            min={0}
            step="any"
            required={!rate.startsWith("cache")}
          />
        ))}
      </Form>
      <Rows query={prices} label="Prices" class="card" empty="Every model has its built-in price, if it has one.">
        {(price) => (
          <Row key={price.model} title={price.model} facts={factsOf(price)}>
            <ActionButton
              verb="Delete"
              needs="admin"
              run={() => paddock.deletePrice({ model: price.model }).catch(ignoreMissing)}
              question={`Delete the price of ${price.model}?`}
            >
              What has been spent stays as it was priced.
            </ActionButton>
          </Row>
        )}
      </Rows>
    </>
  );
}
