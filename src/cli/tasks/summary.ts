import type { Task, TaskSummary, TaskTry } from "../../client/index.ts";
import { actorName } from "../../protocol/actor.ts";
import { describeUsd, describeUse } from "../../protocol/cost.ts";
import { namesOf, suggestedFields } from "../../protocol/environment/additions.ts";
import { plain } from "../../protocol/plain-text.ts";
import { plural, runningTime } from "../../protocol/quantities.ts";
import { stillDenied } from "../../protocol/tasks/task.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { out } from "../output/style.ts";
import { grid } from "../output/table.ts";
import { verdictOf } from "../run/report.ts";
import { nameOf, tryName } from "../subject.ts";
import { checkRunOf } from "./progress.ts";

export function statusText({ status, code }: Pick<TaskSummary | TaskTry, "status" | "code">): string {
  return code ? `${status} (${code.replaceAll("_", " ")})` : status;
}

export function deliveryText({ delivery }: TaskSummary): string | undefined {
  return delivery?.pullRequest?.url ?? delivery?.branch;
}

/** All that a reviewer wants to know before reading the diff. */
export function describeTask(task: Task): string {
  const { id, title, repo, check, baseline, usage, budget, tries, best, queuedMessages } = task;
  const artifacts = tries[best ?? 0]?.artifacts ?? 0;
  const denied = stillDenied(task);
  const facts = {
    Task: nameOf(task) === id ? id : `${nameOf(task)} (${id})`,
    Prompt: title,
    "Asked by": actorName(task.createdBy),
    Status: statusText(task),
    Source: repo && [repo.url, repo.ref].join(" "),
    Check:
      check &&
      `${check.command}${baseline ? `, which ${verdictOf(checkRunOf(task, baseline))} before the change` : ""}`,
    Used: `${describeUse(usage, budget)}, ${runningTime(task.containerMs)} of container time`,
    Delivered: deliveryText(task),
    Artifacts: artifacts > 0 && `${plural(artifacts, "file")}: paddock artifacts ${quoted(nameOf(task))} [folder]`,
    Refused:
      denied.length > 0 && `${denied.join(", ")}. To let one through: paddock allow ${quoted(nameOf(task))} <host>`,
    Queued: queuedMessages.length > 0 && plural(queuedMessages.length, "follow-up"),
  };
  const heading = ["TRY", "AGENT", "STATUS", "CHECK", "CHANGES", "COST"];
  const flags = tries.flatMap((each, index) =>
    each.flags.map(({ message }) => `${out.yellow("⚑")} ${oneLine(`${tryName(task, index)}: ${message}`)}`),
  );
  return [
    Object.entries(facts)
      .flatMap(([label, text]) => (text ? `${out.bold(label.padEnd(10))} ${oneLine(text)}` : []))
      .join("\n"),
    plain(task.reason ?? ""),
    grid([heading, ...tries.map((each, index) => rowOf(task, each, index))], out),
    flags.join("\n"),
    additionsText(task),
    task.answeredRequests
      .map(({ by, outcome, summary }) => oneLine(`${actorName(by)} ${outcome}: ${summary}`, 200))
      .join("\n"),
    plain(tries[best ?? -1]?.text ?? "").trim(),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** What the best try's agent installed, as an offer for `paddock.json`. */
export function additionsText({ tries, best }: Task): string | undefined {
  const added = tries[best ?? -1]?.added;
  if (!added) return undefined;
  const way = `To keep that, add this to paddock.json:\n${suggestedFields({}, added)}`;
  return plain(`The agent installed ${namesOf(added).join(", ")}. ${way}`);
}

function rowOf(task: Task, each: TaskTry, index: number): (string | undefined)[] {
  const { agent, model, checks, changes } = each;
  const check = checks.find(({ id }) => id === each.check);
  return [
    `${tryName(task, index)}${task.tries.length > 1 && index === task.best ? " (best)" : ""}`,
    [agent, model].join(" "),
    statusText(each),
    check && verdictOf(checkRunOf(task, check)),
    changes && `${plural(changes.files, "file")} +${changes.additions} -${changes.deletions}`,
    describeUsd(each.usage),
  ];
}
