import type { JSX } from "preact";

export type Tone = "good" | "warn" | "bad" | "idle";

/** So that a word has one colour on every screen. */
const WORDS = {
  good: /^(running|working|ready|done|passed|checked|allowed|reached|handled|delivered)\b/,
  warn: /^(starting|saving|pending|needs you|refused|public)\b/,
  bad: /^(failed|fault|denied|removed)\b/,
};

/** How something stands. Without a `tone`, its first word gives the colour. */
export function Badge({ tone, children }: { tone?: Tone | undefined; children: string }): JSX.Element {
  const usual = Object.entries(WORDS).find(([, words]) => words.test(children))?.[0] ?? "idle";
  return <span class={`badge ${tone ?? usual}`}>{children}</span>;
}
