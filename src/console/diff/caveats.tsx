import type { JSX } from "preact";
import { visible } from "../../protocol/plain-text.ts";
import { Notice } from "../ui/states.tsx";

interface Props {
  readonly problem?: string | null | undefined;
  readonly unreadable?: string[];
  readonly setUp?: string[] | undefined;
}

/** Why a diff cannot be delivered, and what it lacks. */
export function Caveats({ problem, unreadable = [], setUp = [] }: Props): JSX.Element {
  const names = (paths: string[]): string => visible(paths.join(", "));
  return (
    <>
      {problem && <Notice tone="warn">{visible(problem)}</Notice>}
      {unreadable.length > 0 && <Notice tone="warn">Left out, as they cannot be read: {names(unreadable)}</Notice>}
      {setUp.length > 0 && <Notice tone="idle">Left out, as the install wrote them: {names(setUp)}</Notice>}
    </>
  );
}
