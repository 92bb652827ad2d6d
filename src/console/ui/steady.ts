import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** As long as the slowest double click, and about as long as it takes to notice a change. */
const STEADY_MS = 500;
const LOOK_EVERY_MS = 50;
/** A smaller shift leaves the pointer on the same control. */
const SHIFT_PX = 8;

interface Place {
  readonly x: number;
  readonly y: number;
}
type Rest = Place & { readonly since: number };

const controls = new Map<HTMLElement, Rest>();
let lastActingClick: Rest | undefined;

setInterval(() => document.hidden || controls.forEach((_, control) => void look(control)), LOOK_EVERY_MS);
addEventListener("click", guard, { capture: true });

/** Makes a control ignore the pointer just after it has appeared or moved, as the click was meant for what was there. */
export function useSteady(ref: RefObject<HTMLElement | null>, enabled: boolean): void {
  useLayoutEffect(() => {
    const control = ref.current;
    if (!control || !enabled) return;
    unsettle(control);
    return () => void controls.delete(control);
  }, [enabled]);
}

/** For when the page, and not the user, has scrolled `frame`. */
export function unsettleWithin(frame: HTMLElement): void {
  for (const control of controls.keys()) if (frame.contains(control)) unsettle(control);
}

/** It goes by when a click was made, since a busy page may get it much later. */
function guard(click: MouseEvent): void {
  const byKeyboard = click.detail === 0;
  if (byKeyboard) return;
  const here = { x: click.clientX, y: click.clientY, since: click.timeStamp };
  const isJustAfter = ({ since }: Rest): boolean => here.since - since < STEADY_MS;
  const button = click.target instanceof Element ? click.target.closest("button") : null;
  const control = button && controls.has(button) ? button : undefined;
  // The second half of a double click does nothing, whatever the first has put under the pointer.
  const isSecond = lastActingClick && isNear(lastActingClick, here) && isJustAfter(lastActingClick);
  if (isSecond || (control && (click.detail > 1 || isJustAfter(look(control))))) {
    click.preventDefault();
    click.stopImmediatePropagation();
  } else if (control) {
    lastActingClick = here;
    unsettle(control);
  }
}

function unsettle(control: HTMLElement): Rest {
  const rest = { ...placeOf(control), since: performance.now() };
  controls.set(control, rest);
  control.ariaDisabled = "true";
  return rest;
}

function look(control: HTMLElement): Rest {
  const rest = controls.get(control);
  if (!rest || !isNear(rest, placeOf(control))) return unsettle(control);
  if (control.ariaDisabled && performance.now() - rest.since > STEADY_MS) control.ariaDisabled = null;
  return rest;
}

function isNear(a: Place, b: Place): boolean {
  return Math.hypot(a.x - b.x, a.y - b.y) <= SHIFT_PX;
}

/** Its place in the layout, which the user's own scrolling does not change. */
function placeOf(control: HTMLElement): Place {
  let [x, y] = [0, 0];
  for (let box: Element | null = control; box instanceof HTMLElement; box = box.offsetParent) {
    // A sticky box's offset follows the scroll, while the box stays where it is.
    if (box !== control && getComputedStyle(box).position === "sticky") break;
    [x, y] = [x + box.offsetLeft, y + box.offsetTop];
  }
  return { x, y };
}
