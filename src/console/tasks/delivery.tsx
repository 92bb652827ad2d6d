import type { JSX } from "preact";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { may } from "../state/account.ts";
import { Field, SelectField } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { PullRequestFields, PullRequestLink, PullRequestWarnings, pullRequestSettings } from "../ui/pull-request.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { useTask } from "./context.ts";
import { Flags } from "./flags.tsx";
import { revisionRead } from "./revisions.ts";

const KINDS = { branch: "A branch", pull_request: "A pull request" };

export function Delivery(): JSX.Element {
  const { task, shown } = useTask();
  const { repo, deliver, delivery } = task;
  const hasRemote = repo !== undefined || deliver !== "diff";
  const canDeliver = may("member") && hasRemote && hasSettled(task) && !!shown.changes?.files;
  if (!delivery && !canDeliver) {
    return (
      <Empty icon="branch" title="Nothing has been delivered">
        {hasRemote
          ? "When the task has finished, its diff can be pushed from here."
          : "This task has no repository to push to. Download its patch under Changes."}
      </Empty>
    );
  }
  return (
    <div class="stack">
      {delivery && (
        <p class="verbatim">
          Commit <code>{delivery.commit.slice(0, 10)}</code> is on <code>{delivery.branch}</code>.{" "}
          {delivery.pullRequest && <PullRequestLink {...delivery.pullRequest} />}
        </p>
      )}
      <PullRequestWarnings of={delivery?.pullRequest} />
      {canDeliver && <ByHand />}
    </div>
  );
}

function ByHand(): JSX.Element {
  const { paddock, task, shown, index } = useTask();
  const { id, delivery, tries } = task;
  const revision = revisionRead(task, index);
  const usualKind = task.deliver === "branch" ? "branch" : "pull_request";
  const isUnproven = task.check && !shown.checks.find((check) => check.id === shown.check)?.passed;
  const deliver: Submit = ({ kind, branch, message, ...values }, idempotencyKey) =>
    paddock.deliverTask({
      id,
      try: index,
      revision,
      deliver: kind === "branch" ? kind : "pull_request",
      // A field that is left blank must not undo what the task was created with.
      ...(branch && { branch }),
      ...(message && { message }),
      ...pullRequestSettings(values),
      idempotencyKey,
    });
  return (
    <Form
      verb={isUnproven ? "Deliver anyway" : "Deliver"}
      kind="primary"
      draft={`${id}.${index}.delivery`}
      onSubmit={deliver}
    >
      {({ kind }) => (
        <>
          <h2>Deliver {tries.length > 1 ? `try ${index + 1}` : "this diff"} by hand</h2>
          {task.deliver === "diff" && <small class="below">From then on, its follow-ups are delivered too.</small>}
          {isUnproven && <Notice tone="warn">This diff has not passed the check.</Notice>}
          <Flags flags={shown.flags} />
          <SelectField name="kind" label="Deliver as" choices={KINDS} usual={usualKind} />
          {!delivery && <Field label="Branch" name="branch" placeholder="The task's own" />}
          <Field label="Commit message" name="message" class="wide" placeholder="Written from the work" />
          {(kind?.[0] ?? usualKind) === "pull_request" && (
            <fieldset class="row wrap">
              <PullRequestFields isOpen={delivery?.pullRequest !== undefined} />
            </fieldset>
          )}
        </>
      )}
    </Form>
  );
}
