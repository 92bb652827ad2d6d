import type { ComponentChildren, JSX } from "preact";
import { useAction } from "../state/action.ts";
import { Button } from "../ui/button.tsx";
import { Form, type Submit, submitOnEnter } from "../ui/form.tsx";
import { Select } from "../ui/select.tsx";
import { Problem } from "../ui/states.tsx";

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
  const action = useAction();
  return (
    <Form key={draft} action={action} draft={`${draft}.prompt`} onSubmit={send} class="composer">
      <Problem error={action.error} />
      <div class="prompt-box">
        <textarea name="prompt" aria-label="Prompt" placeholder={placeholder} required onKeyDown={submitOnEnter} />
        <div class="controls">
          {children}
          <Button kind="primary" type="submit" busy={action.busy}>
            {verb}
          </Button>
        </div>
      </div>
    </Form>
  );
}

export function ModeOption({ usual }: { usual: string }): JSX.Element {
  return <Select name="mode" label="Mode" choices={{ build: "Build", plan: "Plan only" }} usual={usual} />;
}
