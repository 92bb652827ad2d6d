import type { JSX } from "preact";
import { hasSettled, type Task, type TaskCode, type TaskStatus } from "../../protocol/tasks/task.ts";
import type { Tone } from "../ui/badge.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import { useTask } from "./context.ts";

type Stage = "Prepare" | "Work" | "Plan" | "Check" | "Deliver";
type Standing = "done" | "under way" | "waiting" | "failed" | "stopped" | "to come" | "skipped";

const STAGE_AT: Partial<Record<TaskStatus | TaskCode, Stage>> = {
  preparing: "Prepare",
  egress_denied: "Prepare",
  setup_failed: "Prepare",
  check_not_found: "Prepare",
  checking: "Check",
  check_failed: "Check",
  delivering: "Deliver",
  ci_changes: "Deliver",
  delivery_failed: "Deliver",
};
const STANDING_AT: Partial<Record<TaskStatus, Standing>> = {
  queued: "to come",
  waiting: "waiting",
  failed: "failed",
  cancelled: "stopped",
};
const LOOKS: Partial<Record<Standing, [Tone, IconName?]>> = {
  done: ["good", "check"],
  "under way": ["good"],
  waiting: ["warn", "alert"],
  failed: ["bad", "cross"],
};

export function Stages(): JSX.Element {
  return (
    <ol class="stages" aria-label="Stages">
      {stagesOf(useTask().task).map(([stage, standing]) => {
        const [tone = "idle", icon] = LOOKS[standing] ?? [];
        return (
          <li key={stage} class={tone} aria-label={`${stage}: ${standing}`} title={standing}>
            {icon ? <Icon name={icon} /> : <span class={standing === "under way" ? "spinner" : "ring"} />}
            {stage}
          </li>
        );
      })}
    </ol>
  );
}

/** How the latest prompt's way stands. */
function stagesOf(task: Task): [Stage, Standing][] {
  const { status, code, tries, best = 0, delivery } = task;
  const work = task.mode === "plan" ? "Plan" : "Work";
  const stages: Stage[] = ["Prepare", work];
  if (work === "Work" && task.check) stages.push("Check");
  if (work === "Work" && task.deliver !== "diff") stages.push("Deliver");

  const current = STAGE_AT[code ?? status] ?? (tries.some(({ sandbox }) => sandbox) ? work : "Prepare");
  const reached = status === "done" ? stages.length : stages.indexOf(stages.includes(current) ? current : work);
  const check = tries[best]?.checks.find(({ id }) => id === tries[best]?.check);
  function standingOf(stage: Stage, place: number): Standing {
    if (place > reached) return hasSettled(task) ? "skipped" : "to come";
    if (place === reached) return STANDING_AT[status] ?? "under way";
    if (stage === "Check" && !check?.passed) return check ? "failed" : "skipped";
    return stage === "Deliver" && !delivery ? "skipped" : "done";
  }
  return stages.map((stage, place) => [stage, standingOf(stage, place)]);
}
