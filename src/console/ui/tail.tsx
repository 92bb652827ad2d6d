import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { unsettleWithin } from "./steady.ts";

const SLACK_PX = 40;

interface Props {
  readonly label: string;
  /** It goes to the end whenever this changes, wherever the reader is. */
  readonly jumpOn?: unknown;
  readonly children: ComponentChildren;
}

/** Scrolls along as its contents grow, unless the reader has scrolled back. */
export function Tail({ label, jumpOn, children }: Props): JSX.Element {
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
    <div class="tail" ref={frame} role="log" aria-label={label}>
      <div>{children}</div>
    </div>
  );
}
