import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

const NEAR = "600px 0px";
/** A file that is only scrolled past is never loaded. */
const LINGER_MS = 60;
const USER_EVENTS = ["wheel", "touchstart", "pointerdown", "keydown"];

type Ref = RefObject<HTMLElement | null>;

const watchers = new WeakMap<Element, (entry: IntersectionObserverEntry) => void>();
const observer = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) watchers.get(entry.target)?.(entry);
  },
  { rootMargin: NEAR, scrollMargin: NEAR },
);

/** Whether the element is on the screen or nearly, and the height that it had when it last left. */
export function useNearness(ref: Ref): { isNear: boolean; height?: number } {
  const [nearness, setNearness] = useState<{ isNear: boolean; height?: number }>({ isNear: false });
  useEffect(() => {
    const element = ref.current;
    if (!element) return;
    let timer: number | undefined;
    watchers.set(element, ({ isIntersecting, boundingClientRect: { height } }) => {
      clearTimeout(timer);
      if (isIntersecting) timer = setTimeout(() => setNearness((last) => ({ ...last, isNear: true })), LINGER_MS);
      else if (!element.contains(document.activeElement))
        setNearness((last) => (last.isNear ? { isNear: false, height } : last));
    });
    observer.observe(element);
    return () => {
      clearTimeout(timer);
      observer.unobserve(element);
    };
  }, []);
  return nearness;
}

export function useWidth(ref: Ref): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(ref.current?.clientWidth ?? 0);
    const resizes = new ResizeObserver(measure);
    if (ref.current) resizes.observe(ref.current);
    measure();
    return () => resizes.disconnect();
  }, []);
  return width;
}

/** Scrolls to the element, and holds it there while the files around it load, until the user acts or this is undone. */
export function holdInView(element: Element): () => void {
  const held = new AbortController();
  const resizes = new ResizeObserver(() => element.scrollIntoView());
  resizes.observe(element.parentElement ?? element);
  held.signal.addEventListener("abort", () => resizes.disconnect());
  for (const type of USER_EVENTS) addEventListener(type, () => held.abort(), { signal: held.signal, passive: true });
  return () => held.abort();
}
