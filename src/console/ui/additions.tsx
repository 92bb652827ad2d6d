import type { JSX } from "preact";
import { hasAdditions, namesOf, suggestedFields } from "../../protocol/environment/additions.ts";
import type { Additions } from "../../protocol/environment/environment.ts";

interface Props {
  readonly added: Additions;
  readonly suggestion?: string | undefined;
}

/** What was asked for in a sandbox, and how to keep it. */
export function Added({ added, suggestion }: Props): JSX.Element | null {
  if (!hasAdditions(added)) return null;
  return (
    <section class="card stack" aria-label="Added">
      <span>
        <b>Added in the sandbox:</b> {namesOf(added).join(", ")}. To give later sandboxes the same, add this to{" "}
        <code>paddock.json</code>.
      </span>
      <pre class="verbatim">{suggestion ?? suggestedFields({}, added)}</pre>
    </section>
  );
}
