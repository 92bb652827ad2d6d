import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type Hunk, linesOf } from "../patch/hunks.ts";
import { Lines } from "./lines.tsx";

/** One edit by itself, as in a tool call. An excerpt's lines have no numbers. */
export function Hunks({ path, hunks, isExcerpt }: { path: string; hunks: Hunk[]; isExcerpt: boolean }): JSX.Element {
  const blocks = useMemo(() => hunks.map(linesOf), [hunks]);
  return (
    <table class={`lines ${isExcerpt ? "excerpt" : ""}`}>
      {blocks.map((lines, index) => (
        <Lines key={index} path={path} lines={lines} />
      ))}
    </table>
  );
}
