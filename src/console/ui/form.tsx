import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { randomId } from "../../protocol/ids.ts";
import { account, may, type Right } from "../state/account.ts";
import { useAction } from "../state/action.ts";
import { isRefusal } from "../state/connection.ts";
import { type Draft, readDraft, writeDraft } from "../state/drafts.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { useAsking } from "./dialog.tsx";
import { Problem } from "./states.tsx";

/** A form's text fields by name, without those that are blank. */
export type Values = Partial<Record<string, string>>;

export type Submit = (values: Values, idempotencyKey: string, data: FormData) => Promise<unknown>;

interface FormProps extends Pick<ButtonProps, "kind"> {
  /** What its button says. */
  readonly verb: string;
  /** Who gets it, once signed in. By default a member. */
  readonly needs?: Right;
  readonly class?: string;
  /** A name under which the browser keeps what is entered, but for passwords, until it has been sent. Leave the fields uncontrolled. */
  readonly draft?: string;
  readonly onSubmit: Submit;
  /** Gives a question and what will happen, if these values would destroy something. */
  readonly question?: (values: Values) => readonly [title: string, consequence: string] | false | undefined;
  readonly onKeyDown?: (event: KeyboardEvent & { currentTarget: HTMLFormElement }) => void;
  /** A function is given the fields that the user has touched, for a form whose shape follows them. */
  readonly children: ComponentChildren | ((entered: Draft["fields"]) => ComponentChildren);
}

/** Fields, a button, and why it failed. It is emptied once it has been sent, unless the user has gone on typing. */
export function Form(props: FormProps): JSX.Element | null {
  const { verb, kind = "plain", needs = "member", draft, onSubmit, question, children, ...rest } = props;
  const action = useAction();
  const [dialog, ask] = useAsking();
  const element = useRef<HTMLFormElement>(null);
  const name = draft && `${account.value?.me.owner}.${draft}`;
  const entered = useMemo(() => signal(name ? readDraft(name) : undefined), [name]);
  // After every render, as a field may have appeared.
  useLayoutEffect(() => restore(element.current, entered.peek()));

  function keep(fields: Draft["fields"] | undefined): void {
    entered.value = fields && { fields, idempotencyKey: randomId(), editedAt: Date.now() };
    if (name) writeDraft(name, entered.value);
  }

  function onInput({ target, currentTarget: form }: Event & { currentTarget: HTMLFormElement }): void {
    if (!isField(target) || !target.name) return;
    const edit = target.type !== "password" && { [target.name]: new FormData(form).getAll(target.name).map(String) };
    keep({ ...entered.value?.fields, ...edit });
  }

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const [form, sent] = [event.currentTarget, entered.value];
    // The browser lets spaces pass for a required field's value.
    for (const field of [...form.elements].filter(isField)) if (field.required && !field.value.trim()) field.value = "";
    if (!form.reportValidity() || action.busy) return;
    const data = new FormData(form, event.submitter);
    const fields = Array.from(data, ([field, value]) => [field, String(value).trim()]);
    const values: Values = Object.fromEntries(fields.filter(([, value]) => value));
    async function send(key: string): Promise<void> {
      try {
        await onSubmit(values, sent?.idempotencyKey ?? key, data);
      } catch (error) {
        if (isRefusal(error)) keep(entered.value?.fields);
        throw error;
      }
      if (entered.value !== sent) return;
      keep(undefined);
      form.reset();
    }
    const [title, consequence] = question?.(values) || [];
    const agree = { kind: "danger", children: verb } as const;
    ask(title ? { title, children: consequence, agree } : undefined, () => action.run(send));
  }

  if (account.value && !may(needs)) return null;
  return (
    <form {...rest} ref={element} onInputCapture={onInput} onSubmit={submit}>
      {typeof children === "function" ? children(entered.value?.fields ?? {}) : children}
      <Button kind={kind} type="submit" busy={action.busy}>
        {verb}
      </Button>
      <Problem error={action.error} />
      {dialog}
    </form>
  );
}

function isField(target: unknown): target is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement {
  return [HTMLInputElement, HTMLTextAreaElement, HTMLSelectElement].some((kind) => target instanceof kind);
}

function restore(form: HTMLFormElement | null, draft: Draft | undefined): void {
  for (const field of [...(form?.elements ?? [])].filter(isField)) {
    const values = draft?.fields[field.name];
    if (!values) continue;
    if ("checked" in field && /^(checkbox|radio)$/.test(field.type)) field.checked = values.includes(field.value);
    else if (field.value !== values[0]) field.value = values[0] ?? "";
  }
}
