import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { Icon, type IconName } from "./icon.tsx";
import { useSteady } from "./steady.ts";

export interface ButtonProps {
  readonly kind?: "primary" | "plain" | "quiet" | "danger";
  readonly type?: "button" | "submit";
  readonly icon?: IconName;
  /** Its name, where its text does not say enough. */
  readonly label?: string;
  /** Given for a button that acts, which then takes only a deliberate click. */
  readonly busy?: boolean;
  readonly onClick?: () => unknown;
  readonly children?: ComponentChildren;
}

export function Button(props: ButtonProps): JSX.Element {
  const { kind = "plain", type = "button", icon, label, busy, onClick, children } = props;
  const ref = useRef<HTMLButtonElement>(null);
  useSteady(ref, busy !== undefined);
  return (
    <button
      ref={ref}
      type={type}
      class={`button ${kind}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {children}
      {busy && <span class="spinner" />}
    </button>
  );
}
