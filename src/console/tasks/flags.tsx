import type { JSX } from "preact";
import { visible } from "../../protocol/plain-text.ts";
import type { Flag } from "../../protocol/tasks/task.ts";
import { Notice } from "../ui/states.tsx";

/** What in a diff could make its check pass for the wrong reason. */
export function Flags({ flags }: { flags: Flag[] }): JSX.Element | null {
  if (flags.length === 0) return null;
  return (
    <Notice tone="warn">
      <ul class="flags" aria-label="Flags">
        {flags.map(({ message }, index) => (
          <li key={index}>{visible(message)}</li>
        ))}
      </ul>
    </Notice>
  );
}
