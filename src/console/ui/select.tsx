import type { JSX } from "preact";

interface Props {
  readonly name: string;
  readonly label: string;
  /** The text of each choice, by its value. */
  readonly choices: Readonly<Record<string, string>>;
  /** What it shows until the user chooses, and again once its form has been sent. */
  readonly usual: string;
}

/** A form's field. */
export function Select({ name, label, choices, usual }: Props): JSX.Element {
  return (
    <select name={name} aria-label={label}>
      {Object.entries(choices).map(([value, text]) => (
        // Preact would set the property, which a form's reset does not go back to.
        <option key={value} value={value} ref={(option) => void option?.toggleAttribute("selected", value === usual)}>
          {text}
        </option>
      ))}
    </select>
  );
}
