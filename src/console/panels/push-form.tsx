import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { titleAndBody } from "../../protocol/describe-changes.ts";
import type { Delivery } from "../../protocol/tasks/task.ts";
import { useSandbox } from "../sandbox/context.ts";
import { may } from "../state/account.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { PullRequestFields, PullRequestLink, PullRequestWarnings, pullRequestSettings } from "../ui/pull-request.tsx";
import { Notice } from "../ui/states.tsx";

/** Commits the changes that are on the screen, and pushes that commit to the sandbox's branch. */
export function PushForm({ path, revision }: { path: string; revision: string }): JSX.Element {
  const { sandbox, record } = useSandbox();
  const [pushed, setPushed] = useState<Pick<Delivery, "branch" | "pullRequest">>();

  async function push({ message = "", ci, propose, ...values }: Values): Promise<void> {
    setPushed(undefined);
    const { commit } = await sandbox.gitCommit({ path, message, revision });
    const request = { path, commit: commit ?? undefined, allowCiChanges: ci !== undefined };
    if (!propose) return setPushed(await sandbox.gitPush(request));
    const { pullRequestLabels: labels, ...settings } = pullRequestSettings(values);
    const pullRequest = await sandbox.openPullRequest({ ...request, ...titleAndBody(message), ...settings, labels });
    setPushed({ branch: pullRequest.branch, pullRequest });
  }

  return (
    <>
      <Form verb="Commit and push" class="toolbar" draft={`${record.id}.push`} onSubmit={push}>
        {({ propose }) => (
          <>
            <input name="message" class="grow" aria-label="Commit message" placeholder="Commit message" required />
            {may("manager") && <Checkbox label="Allow CI changes" name="ci" />}
            <Checkbox label="Open a pull request" name="propose" />
            {propose?.[0] && (
              <fieldset class="row wrap">
                <PullRequestFields />
              </fieldset>
            )}
          </>
        )}
      </Form>
      {pushed && (
        <Notice tone="idle">
          Pushed to {pushed.branch}. {pushed.pullRequest && <PullRequestLink {...pushed.pullRequest} />}
        </Notice>
      )}
      <PullRequestWarnings of={pushed?.pullRequest} />
      {may("manager") && (
        <div class="toolbar">
          <span class="grow">The agent may {record.agentPush ? "" : "not "}push to its own branches.</span>
          <ActionButton
            verb={record.agentPush ? "Stop it pushing" : "Let it push"}
            run={() => sandbox.update({ agentPush: !record.agentPush })}
          />
        </div>
      )}
    </>
  );
}
