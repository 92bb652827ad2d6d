import type { ComponentChildren, JSX } from "preact";
import { mode, type Session } from "../../protocol/sessions/session.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Select } from "../ui/fields.tsx";
import { Form, type Submit, type Values } from "../ui/form.tsx";

export interface Prompt {
  readonly prompt: string;
  readonly mode: Session["mode"];
  readonly idempotencyKey: string;
}

interface Props {
  /** The id of what the prompt is for, under which its draft is kept. */
  readonly draft: string;
  readonly placeholder: string;
  readonly usualMode: Prompt["mode"];
  /** The agent is at work, so the prompt will wait. */
  readonly queues?: boolean;
  /** The values are those of the fields among `children`. */
  readonly send: (prompt: Prompt, values: Values) => Promise<unknown>;
  readonly children?: ComponentChildren;
}

/** It never takes the focus unasked: keys that were meant for a shell must not go to an agent. */
export function Composer({ draft, placeholder, usualMode, queues, send, children }: Props): JSX.Element {
  const submit: Submit = ({ prompt = "", ...values }, idempotencyKey) =>
    send({ prompt, mode: mode.parse(values.mode), idempotencyKey }, values);
  return (
    <Form
      key={draft}
      verb={queues ? "Queue" : "Send"}
      kind="primary"
      draft={`${draft}.prompt`}
      onSubmit={submit}
      class="composer prompt-box"
    >
      <textarea name="prompt" aria-label="Prompt" placeholder={placeholder} required onKeyDown={submitOnEnter} />
      <ModeOption usual={usualMode} />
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

/** With `plan`, which names the plan, the call is the same in every window that shows it. */
export function CarryOut({ plan, send }: { plan: string; send: (prompt: Prompt) => Promise<unknown> }): JSX.Element {
  const build = { mode: "build", prompt: "Carry out the plan.", idempotencyKey: `build-${plan}` } as const;
  return <ActionButton verb="Carry out the plan" kind="primary" run={() => send(build)} />;
}
