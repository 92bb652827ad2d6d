import type { JSX } from "preact";
import { asDrawn } from "./as-drawn.ts";
import { Tail } from "./tail.tsx";

/** A program's output, as a terminal would leave it. */
export function Log({ label, output }: { label: string; output: string }): JSX.Element {
  return (
    <div class="log">
      <Tail label={label}>
        <pre>{asDrawn(output) || "No output."}</pre>
      </Tail>
    </div>
  );
}
