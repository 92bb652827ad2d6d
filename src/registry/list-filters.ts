import type { Actor } from "../protocol/actor.ts";

const HAS_LABEL = "EXISTS (SELECT 1 FROM json_each(summary, '$.labels') WHERE key || '=' || value = ?)";

/** What the lists of sandboxes and of tasks both ask of a row's `summary`. Each condition has one binding. */
export function summaryFilters(
  labels: readonly string[],
  creator?: Actor,
): { conditions: string[]; bindings: string[] } {
  if (!creator) return { conditions: labels.map(() => HAS_LABEL), bindings: [...labels] };
  // A person's work is theirs whichever token they used. A service binding has neither.
  const madeBy =
    "coalesce(summary ->> '$.createdBy.person', summary ->> '$.createdBy.token', iif(summary ->> '$.createdBy.binding', '', NULL)) = ?";
  return {
    conditions: [...labels.map(() => HAS_LABEL), madeBy],
    bindings: [...labels, creator.person ?? creator.token ?? ""],
  };
}
