import type { ComponentChildren, JSX } from "preact";
import type { Delivery } from "../../protocol/tasks/task.ts";
import { tabLink } from "../ui/tabbed-pane.tsx";

interface Props {
  readonly tab: "changes" | "checks" | "delivery";
  readonly try?: number;
  readonly children: ComponentChildren;
}

export function TabLink({ tab, try: index, children }: Props): JSX.Element {
  // On a phone the tabs are below the conversation.
  const reveal = (): void => document.querySelector(".workbench")?.scrollIntoView({ block: "nearest" });
  return (
    <a href={tabLink(tab, index === undefined ? {} : { try: String(index + 1) })} onClick={reveal}>
      {children}
    </a>
  );
}

export function PullRequestLink({ url, number }: NonNullable<Delivery["pullRequest"]>): JSX.Element {
  // The address is the git host's word.
  return (
    <a href={/^https?:\/\//i.test(url) ? url : undefined} target="_blank" rel="noreferrer">
      Pull request #{number}
    </a>
  );
}
