import type { ComponentChildren, JSX } from "preact";

/** The pane of a sandbox's or a task's page that has the agent. */
export function ConversationPane({
  bar,
  children,
}: {
  bar: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="conversation card" aria-label="Agent">
      <div class="pane-bar">{bar}</div>
      <button type="button" class="button skip" onClick={skipTranscript}>
        Skip the transcript
      </button>
      {children}
    </section>
  );
}

/** Each of its tool calls is a stop for the Tab key. */
function skipTranscript(): void {
  document.querySelector<HTMLElement>(".request, .composer textarea, [role=tab][aria-selected=true]")?.focus();
}
