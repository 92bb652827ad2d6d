import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Role } from "../../protocol/roles.ts";
import { may } from "../state/account.ts";
import { useAction, type Work } from "../state/action.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { wordsFor } from "./words.ts";

interface Confirmation {
  readonly question: string;
  readonly consequence: ComponentChildren;
  /** It destroys nothing, and only shows what it will do. */
  readonly harmless?: true;
}

interface Props extends Pick<ButtonProps, "kind" | "icon" | "label"> {
  readonly verb: string;
  readonly run: Work;
  /** For what cannot be undone. */
  readonly confirm?: Confirmation | false | undefined;
  /** The weakest role that gets it. By default a member. */
  readonly needs?: Role;
}

/**
 * A button that calls the API: it shows that it is busy, and says why if it fails.
 * Where what it acts on can change while its verb stays, give it that thing's id as its `key`, so that it counts as new.
 */
export function ActionButton({ verb, run, confirm, needs = "member", ...button }: Props): JSX.Element | null {
  const action = useAction();
  // As they were at the click, since the page goes on changing behind the dialog.
  const [asked, ask] = useState<Confirmation & { run: Work; verb: string }>();
  if (!may(needs)) return null;
  return (
    <>
      <Button
        {...button}
        key={verb}
        busy={action.busy}
        onClick={() => (confirm && !action.busy ? ask({ ...confirm, run, verb }) : action.run(run))}
      >
        {verb}
      </Button>
      {asked && (
        <Dialog
          title={asked.question}
          dismiss="Cancel"
          agree={{ kind: asked.harmless ? "primary" : "danger", children: asked.verb }}
          onClose={(agreed) => {
            ask(undefined);
            if (agreed) action.run(asked.run);
          }}
        >
          {asked.consequence}
        </Dialog>
      )}
      {action.error !== undefined && (
        <Dialog title="That did not work" dismiss="Close" onClose={action.dismissError}>
          {wordsFor(action.error)}
        </Dialog>
      )}
    </>
  );
}

interface DialogProps {
  readonly title: string;
  readonly dismiss: string;
  readonly agree?: ButtonProps;
  readonly onClose: (agreed: boolean) => void;
  readonly children: ComponentChildren;
}

function Dialog({ title, dismiss, agree, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={() => onClose(dialog.current?.returnValue === "agreed")}>
      <h2 id={heading}>{title}</h2>
      <div class="consequence">{children}</div>
      <div class="row end">
        <Button busy={false} onClick={() => dialog.current?.close()}>
          {dismiss}
        </Button>
        {agree && <Button {...agree} busy={false} onClick={() => dialog.current?.close("agreed")} />}
      </div>
    </dialog>
  );
}
