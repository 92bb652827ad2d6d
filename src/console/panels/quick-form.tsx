import type { ComponentChildren, JSX } from "preact";
import { useSandbox } from "../sandbox/context.ts";
import { useAction } from "../state/action.ts";
import { Button } from "../ui/button.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Problem } from "../ui/states.tsx";

interface Props {
  readonly verb: string;
  readonly run: Submit;
  readonly children: ComponentChildren;
}

/** The one-line form at the top of a panel, which adds to its list. */
export function QuickForm({ verb, run, children }: Props): JSX.Element {
  const action = useAction();
  return (
    <>
      <Form action={action} class="toolbar" draft={`${useSandbox().record.id}.${verb}`} onSubmit={run}>
        {children}
        <Button type="submit" busy={action.busy}>
          {verb}
        </Button>
      </Form>
      <Problem error={action.error} />
    </>
  );
}
