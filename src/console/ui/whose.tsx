import type { JSX } from "preact";
import { actorName } from "../../protocol/actor.ts";
import type { SandboxSummary } from "../../protocol/api/sandboxes.ts";
import { describeUsd } from "../../protocol/cost.ts";
import { count } from "../../protocol/quantities.ts";
import type { TaskSummary } from "../../protocol/tasks/task.ts";
import { route, useParam } from "../state/route.ts";
import { Checkbox } from "./fields.tsx";

/** The filter of a list of tasks or sandboxes. */
export function onlyMine(): boolean {
  return route.value.params.mine !== undefined;
}

export function OnlyMine(): JSX.Element {
  const [, set] = useParam("mine");
  return <Checkbox label="Only mine" checked={onlyMine()} onChange={() => set(onlyMine() ? undefined : "1")} />;
}

/** Who made it, and what it has spent. */
export function whose({ createdBy, usage }: SandboxSummary | TaskSummary): (string | undefined)[] {
  return [
    createdBy && actorName(createdBy),
    usage?.tokens ? `${count(usage.tokens)} tokens · ${describeUsd(usage)}` : undefined,
  ];
}
