import type { TaskSummary } from "../../client/index.ts";
import { KEY_REJECTED } from "../../protocol/key-trouble.ts";
import { quoted } from "../output/format.ts";
import { nameOf } from "../subject.ts";

/** The commands that get a task going again. Its own `reason` speaks in the API's terms. */
export function adviceFor(task: TaskSummary, called = task.sandbox ?? nameOf(task)): string | undefined {
  const name = quoted(called);
  const thenAttach = `, then paddock tasks attach ${name}`;
  const toContinue = `To go on: paddock continue ${name} "<what to do next>"`;
  switch (task.code) {
    case undefined:
      return undefined;
    case "approval_needed":
    case "answer_needed":
      return `To go on: paddock answer ${name}`;
    case "budget_exceeded":
      if (task.reason?.includes("monthlyUsd"))
        return "To go on: paddock quota <owner> --monthly-usd <usd>, with the admin token";
      // In place, the budget is the sandbox's, and the task has failed.
      return task.sandbox
        ? `To go on: paddock budget ${name} <amount>, then paddock continue`
        : `To go on: paddock budget ${name} <amount>${thenAttach}`;
    case "egress_denied":
      return `To go on: paddock allow ${name} <host>${thenAttach}`;
    case "ci_changes":
      return `To go on: paddock diff ${name}, then paddock push ${name} --allow-ci-changes`;
    case "delivery_failed":
      return `To try again: paddock push ${name}`;
    case "setup_failed":
      return task.reason?.includes("install") ? "--install <command> and --no-install change the install." : undefined;
    case "provider_error":
      if (!task.reason?.includes(KEY_REJECTED)) return toContinue;
      return `To go on: paddock providers key <name>, then paddock continue ${name} "<what to do next>"`;
    case "check_not_found":
      return undefined;
    default:
      return toContinue;
  }
}
