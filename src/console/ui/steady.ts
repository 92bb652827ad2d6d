import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** As long as the slowest double click, and about as long as it takes to notice a change. */
const STEADY_MS = 500;
const LOOK_EVERY_MS = 50;
/** A smaller shift leaves the pointer on the same control. */
const SHIFT_PX = 8;

interface Rest {
  readonly x: number;
  readonly y: number;
  readonly since: number;
}

const controls = new Map<HTMLElement, Rest>();
setInterval(() => document.hidden || controls.forEach((_, control) => void isSteady(control)), LOOK_EVERY_MS);

/**
 * Makes a control ignore the pointer just after it has appeared, moved or been clicked. Such a click was
 * meant for whatever was there before, or is the second half of a double click.
 */
export function useSteady(ref: RefObject<HTMLElement | null>, enabled: boolean): void {
  useLayoutEffect(() => {
    const control = ref.current;
    if (!control || !enabled) return;
    const guard = (click: MouseEvent): void => {
      const byKeyboard = click.detail === 0;
      if (byKeyboard) return;
      if (click.detail > 1 || !isSteady(control)) {
        click.preventDefault();
        click.stopImmediatePropagation();
      } else unsettle(control);
    };
    unsettle(control);
    control.addEventListener("click", guard, { capture: true });
    return () => {
      controls.delete(control);
      control.removeEventListener("click", guard, { capture: true });
    };
  }, [enabled]);
}

/** For when the page, and not the user, has scrolled `frame`. */
export function unsettleWithin(frame: HTMLElement): void {
  for (const control of controls.keys()) if (frame.contains(control)) unsettle(control);
}

function unsettle(control: HTMLElement): void {
  controls.set(control, { ...placeOf(control), since: performance.now() });
  control.ariaDisabled = "true";
}

function isSteady(control: HTMLElement): boolean {
  const [rest, { x, y }] = [controls.get(control), placeOf(control)];
  if (!rest || Math.hypot(x - rest.x, y - rest.y) > SHIFT_PX) unsettle(control);
  else if (control.ariaDisabled && performance.now() - rest.since > STEADY_MS) control.ariaDisabled = null;
  return !control.ariaDisabled;
}

/** Its place in the layout, which the user's own scrolling does not change. */
function placeOf(control: HTMLElement): { x: number; y: number } {
  let [x, y] = [0, 0];
  for (let box: Element | null = control; box instanceof HTMLElement; box = box.offsetParent) {
    // A sticky box's offset follows the scroll, while the box stays where it is.
    if (box !== control && getComputedStyle(box).position === "sticky") break;
    [x, y] = [x + box.offsetLeft, y + box.offsetTop];
  }
  return { x, y };
}
