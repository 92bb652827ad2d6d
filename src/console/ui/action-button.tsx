import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction, type Work } from "../state/action.ts";
import { Button, type ButtonProps } from "./button.tsx";
import { wordsFor } from "./words.ts";

interface Confirmation {
  readonly question: string;
  readonly consequence: ComponentChildren;
  /** It destroys nothing, and only shows what it will do. */
  readonly harmless?: true;
}

interface Props extends Omit<ButtonProps, "onClick" | "busy" | "type"> {
  readonly run: Work;
  /** For what cannot be undone. */
  readonly confirm?: Confirmation | false | undefined;
}

/**
 * A button that calls the API: it shows that it is busy, and says why if it fails. Where what it acts on can
 * change, give it that thing's id as its `key`, so that it counts as a new button.
 */
export function ActionButton({ run, confirm, ...button }: Props): JSX.Element {
  const action = useAction();
  // As they were at the click, since the page goes on changing behind the dialog.
  const [asked, ask] = useState<Confirmation & { run: Work }>();
  return (
    <>
      <Button
        {...button}
        busy={action.busy}
        onClick={() => (confirm && !action.busy ? ask({ ...confirm, run }) : action.run(run))}
      />
      {asked && (
        <Dialog
          title={asked.question}
          dismiss="Cancel"
          agree={{ kind: asked.harmless ? "primary" : "danger", children: button.children ?? button.label }}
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
