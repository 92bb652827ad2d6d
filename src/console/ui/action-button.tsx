import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { may, type Right } from "../state/account.ts";
import { useAction, type Work } from "../state/action.ts";
import { Button, type ButtonProps } from "./button.tsx";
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
  const { verb, run, question, needs = "member" } = props;
  const action = useAction();
  // As they were at the click, since the page goes on changing behind the dialog.
  const [asked, ask] = useState<Props>();
  function answer(agreed: boolean): void {
    ask(undefined);
    if (agreed && asked) action.run(asked.run);
  }
  if (!may(needs)) return null;
  return (
    <>
      <Button
        {...props}
        key={verb}
        busy={action.busy}
        onClick={() => (question && !action.busy ? ask(props) : action.run(run))}
      >
        {verb}
      </Button>
      {asked?.question && (
        <Dialog
          title={asked.question}
          agree={{ kind: asked.harmless ? "primary" : "danger", children: asked.verb }}
          onClose={answer}
        >
          {asked.children}
        </Dialog>
      )}
      {action.error !== undefined && (
        <Dialog title="That did not work" onClose={action.dismissError}>
          {wordsFor(action.error)}
        </Dialog>
      )}
    </>
  );
}

interface DialogProps {
  readonly title: string;

  readonly agree?: ButtonProps;
  readonly onClose: (agreed: boolean) => void;
  readonly children: ComponentChildren;
}

export function Dialog({ title, agree, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      class="card stack"
      ref={dialog}
      aria-labelledby={heading}
      onClose={() => onClose(dialog.current?.returnValue === "agreed")}
    >
      <h2 id={heading}>{title}</h2>
      <div class="stack muted">{children}</div>
      <div class="row end">
        <Button busy={false} onClick={() => dialog.current?.close()}>
          {agree ? "Cancel" : "Close"}
        </Button>
        {agree && <Button {...agree} busy={false} onClick={() => dialog.current?.close("agreed")} />}
      </div>
    </dialog>
  );
}
