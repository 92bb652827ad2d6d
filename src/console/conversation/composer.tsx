import type { ComponentChildren, JSX } from "preact";
import { Select } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";

interface Props {
  /** The id of what the prompt is for, under which its draft is kept. */
  readonly draft: string;
  readonly placeholder: string;
  readonly verb: string;
  /** Gets the text as `prompt`, with the fields among `children`. */
  readonly send: Submit;
  readonly children?: ComponentChildren;
}

/** It never takes the focus unasked: keys that were meant for a shell must not go to an agent. */
export function Composer({ draft, placeholder, verb, send, children }: Props): JSX.Element {
  return (
    <Form key={draft} verb={verb} kind="primary" draft={`${draft}.prompt`} onSubmit={send} class="composer prompt-box">
      <textarea name="prompt" aria-label="Prompt" placeholder={placeholder} required onKeyDown={submitOnEnter} />
      {children}
    </Form>
  );
}

/** Shift+Enter starts a line. */
function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (event.currentTarget.value.trim()) event.currentTarget.form?.requestSubmit();
}

export function ModeOption({ usual }: { usual: string }): JSX.Element {
  return <Select name="mode" label="Mode" choices={{ build: "Build", plan: "Plan only" }} usual={usual} />;
}
