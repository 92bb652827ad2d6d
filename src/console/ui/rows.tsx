import type { ComponentChildren, JSX } from "preact";
import type { Read } from "../state/query.ts";
import { taskLink } from "../state/route.ts";
import { Loaded } from "./states.tsx";
import { Time } from "./time.tsx";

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

interface EventProps {
  readonly title: string;
  /** The task that its title leads to. */
  readonly task: string | undefined;
  readonly facts: readonly unknown[];
  readonly at: string;
  /** A badge. */
  readonly children: ComponentChildren;
}

/** Something that has happened, such as a delivery or a run. */
export function EventRow({ title, task, facts, at, children }: EventProps): JSX.Element {
  return (
    <li>
      <div class="grow verbatim">
        {task ? <a href={taskLink(task)}>{title}</a> : title} <small>{facts.filter(Boolean).join(" · ")}</small>
      </div>
      {children}
      <Time at={at} />
    </li>
  );
}
