import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

interface CardProps {
  readonly title: string;
  /** Beside the title. */
  readonly controls?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** One thing, with what can be done to it. */
export function Card({ title, controls, children }: CardProps): JSX.Element {
  return (
    <section class="card stack" aria-label={title}>
      <div class="row wrap">
        <h2 class="grow verbatim">{title}</h2>
        {controls}
      </div>
      {children}
    </section>
  );
}

interface DisclosureProps {
  readonly title: string;
  /** After the title. */
  readonly summary?: ComponentChildren;
  readonly startOpen?: boolean;
  /** Rendered only while it is open, so what is folded away reads nothing. */
  readonly children: ComponentChildren;
}

/** A card that folds. */
export function Disclosure({ title, summary, startOpen = false, children }: DisclosureProps): JSX.Element {
  const [open, setOpen] = useState(startOpen);
  return (
    <details class="card step" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b class="verbatim">{title}</b>
        {summary}
      </summary>
      {open && children}
    </details>
  );
}
