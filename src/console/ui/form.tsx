import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { randomId } from "../../protocol/ids.ts";
import { account, may, type Right } from "../state/account.ts";
import { useAction } from "../state/action.ts";
import { isRefusal } from "../state/connection.ts";
import { type Draft, readDraft, writeDraft } from "../state/drafts.ts";
import { Button, type ButtonProps } from "./button.tsx";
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
  /** A name under which the browser keeps what is entered, until it has been sent. Leave the fields uncontrolled. */
  readonly draft?: string;
  readonly onSubmit: Submit;
  readonly onKeyDown?: (event: KeyboardEvent & { currentTarget: HTMLFormElement }) => void;
  readonly children: ComponentChildren;
}

/** Fields, a button, and why it failed. It is emptied once it has been sent, unless the user has gone on typing. */
export function Form(props: FormProps): JSX.Element | null {
  const { verb, kind = "plain", needs = "member", draft, onSubmit, children, ...rest } = props;
  const action = useAction();
  const element = useRef<HTMLFormElement>(null);
  const name = draft && `${account.value?.me.owner}.${draft}`;
  const entered = useRef<Draft | undefined>(undefined);
  useLayoutEffect(() => {
    entered.current = name ? readDraft(name) : undefined;
  }, [name]);
  // After every render, as a field may have appeared.
  useLayoutEffect(() => restore(element.current, entered.current));

  function keep(fields: Draft["fields"] | undefined): void {
    entered.current = fields && { fields, idempotencyKey: randomId(), editedAt: Date.now() };
    if (name) writeDraft(name, entered.current);
  }

  function onInput({ target, currentTarget: form }: Event & { currentTarget: HTMLFormElement }): void {
    if (!isField(target) || !target.name) return;
    keep({ ...entered.current?.fields, [target.name]: new FormData(form).getAll(target.name).map(String) });
  }

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const [form, sent] = [event.currentTarget, entered.current];
    // The browser lets spaces pass for a required field's value.
    for (const field of [...form.elements].filter(isField)) if (field.required && !field.value.trim()) field.value = "";
    if (!form.reportValidity()) return;
    const data = new FormData(form, event.submitter);
    const fields = Array.from(data, ([field, value]) => [field, String(value).trim()]);
    action.run(async (key) => {
      try {
        await onSubmit(Object.fromEntries(fields.filter(([, value]) => value)), sent?.idempotencyKey ?? key, data);
      } catch (error) {
        if (isRefusal(error)) keep(entered.current?.fields);
        throw error;
      }
      if (entered.current !== sent) return;
      keep(undefined);
      form.reset();
    });
  }

  if (account.value && !may(needs)) return null;
  return (
    <form {...rest} ref={element} onInputCapture={onInput} onSubmit={submit}>
      {children}
      <Button kind={kind} type="submit" busy={action.busy}>
        {verb}
      </Button>
      <Problem error={action.error} />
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
