import type { ComponentChildren, JSX } from "preact";
import { may, type Right } from "../state/account.ts";
import { useAction, type Work } from "../state/action.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { Dialog, useAsking } from "./dialog.tsx";
import { wordsFor } from "./words.ts";

interface Props extends Pick<ButtonProps, "kind" | "icon" | "label"> {
  readonly verb: string;
  readonly run: Work;
  /** Who gets it. By default a member. */
  readonly needs?: Right;
  /** Asked first, for what cannot be undone. The children then say what will happen. */
  readonly question?: string | false;
  /** What it asks about destroys nothing. */
  readonly harmless?: boolean;
  readonly children?: ComponentChildren;
}

/**
 * A button that calls the API: it shows that it is busy, and says why if it fails.
 * Where what it acts on can change while its verb stays, give it that thing's id as its `key`, so that it counts as new.
 */
export function ActionButton(props: Props): JSX.Element | null {
  const { verb, run, question: title, harmless, children, needs = "member" } = props;
  const action = useAction();
  const [dialog, ask] = useAsking();
  const agree = { kind: harmless ? "primary" : "danger", children: verb } as const;
  const question = title && !action.busy ? { title, children, agree } : undefined;
  if (!may(needs)) return null;
  return (
    <>
      <Button {...props} key={verb} busy={action.busy} onClick={() => ask(question, () => action.run(run))}>
        {verb}
      </Button>
      {dialog}
      {action.error !== undefined && (
        <Dialog title="That did not work" onClose={action.dismissError}>
          {wordsFor(action.error)}
        </Dialog>
      )}
    </>
  );
}
