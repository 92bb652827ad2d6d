import type { JSX } from "preact";
import type { Delivery } from "../../protocol/tasks/task.ts";
import { Checkbox, Field } from "./fields.tsx";
import type { Values } from "./form.tsx";
import { wordsIn } from "./format.ts";
import { Notice } from "./states.tsx";

/** A pull request that is open already can only gain reviewers and labels. */
export function PullRequestFields({ isOpen = false }: { isOpen?: boolean }): JSX.Element {
  return (
    <>
      <Field label="Reviewers" name="reviewers" placeholder="login, org/team" />
      <Field label="Pull request labels" name="pullRequestLabels" placeholder="With commas between" />
      {!isOpen && <Checkbox label="Open the pull request as a draft" name="draft" />}
    </>
  );
}

/** Without those that were left blank, which must not undo what a task was created with. */
export function pullRequestSettings({ reviewers, pullRequestLabels, draft }: Values): {
  reviewers?: string[];
  pullRequestLabels?: string[];
  draft?: true;
} {
  return {
    ...(reviewers && { reviewers: wordsIn(reviewers) }),
    ...(pullRequestLabels && { pullRequestLabels: pullRequestLabels.split(",").filter((label) => label.trim()) }),
    ...(draft && { draft: true }),
  };
}

export function PullRequestWarnings({ of }: { of: Delivery["pullRequest"] }): JSX.Element | null {
  return of?.warnings?.length ? <Notice tone="warn">{of.warnings.join(" ")}</Notice> : null;
}

export function PullRequestLink({ url, number }: NonNullable<Delivery["pullRequest"]>): JSX.Element {
  // The address is the git host's word.
  return (
    <a href={/^https?:\/\//i.test(url) ? url : undefined} target="_blank" rel="noreferrer">
      Pull request #{number}
    </a>
  );
}
