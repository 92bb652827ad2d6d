import type { ComponentChildren, JSX } from "preact";

interface Props {
  readonly title: string;
  /** Beside the title. */
  readonly controls?: ComponentChildren;
  /** `Rows`, which reach the card's edges. */
  readonly rows?: ComponentChildren;
  readonly children?: ComponentChildren;
}

/** One thing of the owner's, such as a webhook, on a page of its kind. */
export function Card({ title, controls, rows, children }: Props): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <div class="stack">
        <div class="row wrap">
          <h2 class="grow verbatim">{title}</h2>
          {controls}
        </div>
        {children}
      </div>
      {rows}
    </section>
  );
}
