import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { fromNow, moment } from "./format.ts";

const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 20_000);

export function Time({ at }: { at: string }): JSX.Element {
  return (
    <time dateTime={at} title={moment(at)}>
      {fromNow(at, now.value)}
    </time>
  );
}

/** A fact such as "expires in 2d", if there is such a time. */
export function when(what: string, at: string | null | undefined): JSX.Element | null {
  return at ? (
    <span>
      {what} <Time at={at} />
    </span>
  ) : null;
}
