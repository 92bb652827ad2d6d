import type { ComponentChildren, JSX } from "preact";
import { runningTime } from "../../protocol/quantities.ts";
import { may } from "../state/account.ts";
import type { Work } from "../state/action.ts";
import { link } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { BudgetForm } from "../ui/budget.tsx";
import { Input } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Notice } from "../ui/states.tsx";
import { TabLink } from "../ui/tabbed-pane.tsx";
import { Log } from "../ui/tail.tsx";
import { causeOf, wordsFor } from "../ui/words.ts";
import { useTask } from "./context.ts";
import { TaskHosts } from "./network.tsx";
import { revisionRead } from "./revisions.ts";

const GO_ON = "Go on with the task.";

/** Why the task waits or has failed, with the control that gets it going. Requests are in the conversation. */
export function NextStep(): JSX.Element | null {
  const { paddock, task } = useTask();
  const revision = revisionRead(task);
  const { id, status, code, timeoutMs = 0, workedMs } = task;
  const [cause = "", ...output] = causeOf(task.reason);
  const goOn = (idempotencyKey: string): Promise<unknown> =>
    paddock.followUpTask({ id, prompt: GO_ON, mode: task.mode, idempotencyKey });
  const tryAgain = <ActionButton verb="Try again" run={goOn} />;
  const tone = status === "failed" ? "bad" : status === "waiting" ? "warn" : "idle";
  const notice = (words: string, controls?: ComponentChildren): JSX.Element => (
    // A control of one cause must not stay in place for the next.
    <Notice
      key={code}
      tone={tone}
      controls={
        <>
          {controls}
          {output.length > 0 && <Log label="Output" output={output.join("\n\n")} />}
        </>
      }
    >
      {words}
    </Notice>
  );

  switch (code) {
    case undefined:
      return status === "queued" ? notice("This task starts when there is room for another sandbox.") : null;
    case "approval_needed":
    case "answer_needed":
      return null;
    case "budget_exceeded":
      if (task.reason?.includes("monthlyUsd"))
        return notice(wordsFor(task.reason), <a href={link(["usage"])}>See the usage</a>);
      // One that works in place has its sandbox's budget, and does not wait.
      if (status !== "waiting") return notice(cause, tryAgain);
      return notice(
        "The budget is spent. The task goes on when it is raised.",
        <BudgetForm of={task} update={(changes) => paddock.updateTask({ id, ...changes })} verb="Raise budget" />,
      );
    case "egress_denied":
      return notice(
        "The install failed, and was denied these hosts. It runs again when one is allowed.",
        <TaskHosts />,
      );
    case "ci_changes":
      return notice(
        cause,
        <>
          <TabLink tab="changes" params={{ try: String((task.best ?? 0) + 1) }}>
            Review the diff
          </TabLink>
          <ActionButton
            verb="Allow CI changes"
            run={(idempotencyKey) => paddock.deliverTask({ id, revision, allowCiChanges: true, idempotencyKey })}
            question="Push changes to CI?"
          >
            CI runs them with the repository's secrets. Your consent is to this diff, and not to the agent's later work.
          </ActionButton>
        </>,
      );
    case "check_not_found":
      return notice(cause, <CheckForm goOn={goOn} />);
    case "check_failed":
      return notice(
        "The check failed, so this work was not delivered.",
        <>
          <TabLink tab="checks">See why</TabLink>
          {task.repo && may("member") && <TabLink tab="delivery">Deliver it anyway</TabLink>}
        </>,
      );
    case "delivery_failed":
      return notice(
        cause,
        <ActionButton
          verb="Deliver again"
          run={(idempotencyKey) => paddock.deliverTask({ id, revision, idempotencyKey })}
        />,
      );
    case "timed_out": {
      const goOnWithin = (limit: number | null) => async (key: string) => {
        await paddock.updateTask({ id, timeoutMs: limit });
        await goOn(key);
      };
      return notice(
        "The task ran out of time. Its diff so far is kept.",
        <>
          {timeoutMs > 0 && (
            <ActionButton verb={`Go on for another ${runningTime(timeoutMs)}`} run={goOnWithin(workedMs + timeoutMs)} />
          )}
          <ActionButton verb="Go on with no time limit" run={goOnWithin(null)} />
        </>,
      );
    }
    default:
      return notice(
        cause,
        <>
          {may("member") && task.repo && <a href={link([], { like: id })}>Edit a copy</a>}
          {tryAgain}
        </>,
      );
  }
}

function CheckForm({ goOn }: { goOn: Work }): JSX.Element {
  const { paddock, task } = useTask();

  const change: Submit = async ({ command = "" }, key) => {
    await paddock.updateTask({ id: task.id, check: { ...task.check, command } });
    await goOn(key);
  };
  return (
    <Form verb="Go on with this check" draft={`${task.id}.check`} onSubmit={change}>
      <Input label="Check" name="command" defaultValue={task.check?.command} required />
    </Form>
  );
}
