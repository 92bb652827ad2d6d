import type { ComponentChildren, JSX } from "preact";
import type { Read } from "../state/query.ts";
import { Loaded } from "./states.tsx";
import { Time } from "./time.tsx";

interface Props<Item> {
  readonly query: Read<Item[]>;
  readonly label: string;
  readonly class?: string;
  /** In place of a list that has no items: an `Empty`, or just a sentence. */
  readonly empty?: JSX.Element | string;
  /** Gives a `Row` or an `li`, with a key. */
  readonly children: (item: Item) => JSX.Element;
}

export function Rows<Item>({ query, label, class: look = "", empty, children }: Props<Item>): JSX.Element {
  const none = typeof empty === "string" ? <p class="more">{empty}</p> : empty;
  const list = (items: Item[]): JSX.Element => (
    <ul class={`rows ${look}`} aria-label={label}>
      {items.map(children)}
    </ul>
  );
  return <Loaded query={query}>{(items) => (items.length === 0 ? none : list(items))}</Loaded>;
}

interface RowProps {
  readonly title: string;
  /** Where a click on the row leads. */
  readonly href?: string | undefined;
  readonly facts?: ComponentChildren[];
  readonly at?: string;
  /** Its badges and buttons. */
  readonly children?: ComponentChildren;
}

export function Row({ title, href, facts = [], at, children }: RowProps): JSX.Element {
  const target = href?.startsWith("#") ? undefined : "_blank";
  return (
    <li>
      <div class="grow verbatim">
        {href ? (
          <a class="target" href={href} target={target} rel="noreferrer">
            {title}
          </a>
        ) : (
          <b>{title}</b>
        )}
        <Facts of={facts} />
      </div>
      {children}
      {at && <Time at={at} />}
    </li>
  );
}

/** A line of small facts, without those that are absent. */
export function Facts({ of }: { of: ComponentChildren[] }): JSX.Element {
  return <small class="facts">{of.filter(Boolean).map((fact, index) => [index > 0 && " · ", fact])}</small>;
}
