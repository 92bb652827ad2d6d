import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, type ButtonProps } from "./button.tsx";

/** What is asked before something that cannot be undone. */
export interface Question {
  readonly title: string;
  /** What will happen. */
  readonly children: ComponentChildren;
  readonly agree: ButtonProps;
}

/** Gives a dialog to render, and a function that does `act` once the user has agreed to the question, if there is one. */
export function useAsking(): [JSX.Element | undefined, (question: Question | undefined, act: () => void) => void] {
  // As they were at the click, since the page goes on changing behind the dialog.
  const [asked, setAsked] = useState<{ question: Question; act: () => void }>();
  function answer(agreed: boolean): void {
    setAsked(undefined);
    if (agreed) asked?.act();
  }
  const dialog = asked && <Dialog {...asked.question} onClose={answer} />;
  return [dialog, (question, act) => (question ? setAsked({ question, act }) : act())];
}

interface Props extends Omit<Question, "agree"> {
  readonly agree?: ButtonProps;
  readonly onClose: (agreed: boolean) => void;
}

export function Dialog({ title, agree, onClose, children }: Props): JSX.Element {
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
