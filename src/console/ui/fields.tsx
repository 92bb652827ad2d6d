import type { InputHTMLAttributes, JSX } from "preact";

type InputProps = InputHTMLAttributes<HTMLInputElement> & { readonly label: string };

/** An input with no label in view. What is typed there is a name or code, and is not corrected. */
export function Input({ label, ...input }: InputProps): JSX.Element {
  return <input aria-label={label} spellcheck={false} autocapitalize="off" autocorrect="off" {...input} />;
}

/** An input under its label, or `children` in its place. */
export function Field({ children, ...input }: InputProps): JSX.Element {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is its child
    <label class="field">
      <span>{input.label}</span>
      {children ?? <Input {...input} />}
    </label>
  );
}

export function Checkbox({ label, ...input }: Omit<InputProps, "role" | "type">): JSX.Element {
  return (
    <label class="check">
      <input {...input} type="checkbox" /> {label}
    </label>
  );
}

interface SelectProps {
  readonly name: string;
  readonly label: string;
  /** The text of each choice, by its value. */
  readonly choices: Readonly<Record<string, string>>;
  /** What it shows until the user chooses, and again once its form has been sent. */
  readonly usual: string;
}

/** A form's field. */
export function Select({ name, label, choices, usual }: SelectProps): JSX.Element {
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

export function SelectField(select: SelectProps): JSX.Element {
  return (
    <Field label={select.label}>
      <Select {...select} />
    </Field>
  );
}

interface PickerProps {
  readonly label: string;
  readonly choices: readonly (readonly [value: string, text: string])[];
  readonly value: string;
  choose(value: string): void;
}

/** Chooses what the page shows. */
export function Picker({ label, choices, value, choose }: PickerProps): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => choose(event.currentTarget.value)}>
      {choices.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}
