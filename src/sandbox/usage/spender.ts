import { patternOf } from "../../policy/defaults.ts";
import { actorName } from "../../protocol/actor.ts";
import type { Spender } from "../../usage/daily-totals.ts";
import type { RecordFields } from "../record.ts";

/** Paddock's own labels name single tasks and runs, each of which would add rows to the totals for good. */
const OWN_LABELS = "paddock/";

export function spenderOf({ createdBy, settings }: RecordFields, remotes: { url: string; push: boolean }[]): Spender {
  const repo = remotes.find(({ push }) => push);
  const labels = Object.entries(settings.labels).filter(([key]) => !key.startsWith(OWN_LABELS));
  return {
    repo: repo && patternOf(repo.url),
    person: createdBy && actorName(createdBy),
    labels: labels.map((label) => label.join("=")).sort(),
  };
}
