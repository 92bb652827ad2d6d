import type { ComponentChildren, JSX } from "preact";
import type { Read } from "../state/query.ts";
import { Loaded } from "./states.tsx";

interface Props<Item> {
  readonly query: Read<Item[]>;
  readonly label: string;
  readonly class?: string;
  /** In place of a list that has no items. */
  readonly empty?: ComponentChildren;
  /** Gives an `li` with a key. */
  readonly children: (item: Item) => JSX.Element;
}

export function Rows<Item>({ query, label, class: look = "", empty, children }: Props<Item>): JSX.Element {
  const list = (items: Item[]): JSX.Element => (
    <ul class={`rows ${look}`} aria-label={label}>
      {items.map(children)}
    </ul>
  );
  return <Loaded query={query}>{(items) => (items.length === 0 ? empty : list(items))}</Loaded>;
}
