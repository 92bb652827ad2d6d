import { effect, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";

const page = signal<string>();
/** How many requests wait for the user, anywhere. */
export const waitingCount = signal(0);

effect(() => {
  const name = page.value ? `${page.value} · Paddock` : "Paddock";
  document.title = waitingCount.value > 0 ? `(${waitingCount.value}) ${name}` : name;
});

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    page.value = title;
  }, [title]);
}
