import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { asDrawn } from "./as-drawn.ts";
import { unsettleWithin } from "./steady.ts";

const SLACK_PX = 40;

interface Props {
  readonly label: string;
  readonly class?: string;
  /** It goes to the end whenever this changes, wherever the reader is. */
  readonly jumpOn?: unknown;
  readonly children: ComponentChildren;
}

/** Scrolls along as its contents grow, unless the reader has scrolled back. */
export function Tail({ label, class: look = "tail", jumpOn, children }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    let [following, top] = [true, 0];
    element.onscroll = () => {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < SLACK_PX;
      following = atEnd || (following && element.scrollTop >= top);
      top = element.scrollTop;
    };
    const growth = new ResizeObserver(() => {
      if (!following) return;
      const before = element.scrollTop;
      element.scrollTo({ top: element.scrollHeight });
      if (element.scrollTop !== before) unsettleWithin(element);
    });
    for (const watched of [element, ...element.children]) growth.observe(watched);
    return () => growth.disconnect();
  }, [jumpOn]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class={look} ref={frame} role="log" aria-label={label} tabIndex={0}>
      <div>{children}</div>
    </div>
  );
}

/** A program's output, as a terminal would leave it. */
export function Log({ label, output }: { label: string; output: string }): JSX.Element {
  const drawn = useMemo(() => asDrawn(output), [output]);
  return (
    <Tail label={label} class="output">
      <pre>{drawn || "No output."}</pre>
    </Tail>
  );
}
