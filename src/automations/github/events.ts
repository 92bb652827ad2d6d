import * as z from "zod";
import { type Check, checkRun, commitStatus } from "../../github/ci-checks.ts";
import { objectId } from "../../protocol/git-fields.ts";
import { validate } from "../../protocol/validate.ts";

// GitHub's payloads, cut down to what Paddock acts on. An issue is kept as it stood at the event, and never read again.

const text = z
  .string()
  .nullish()
  .transform((given) => given ?? "");
const time = z.string().transform(Date.parse).pipe(z.number());
const repository = z.object({ full_name: z.string().regex(/^[\w-]+\/[\w.-]+$/) });

export const user = z
  .object({ login: z.string(), type: z.string().optional() })
  .transform(({ login, type }) => ({ login, isBot: type === "Bot" || login.endsWith("[bot]") }));
type User = z.output<typeof user>;

const issue = z.object({
  number: z.int(),
  title: text,
  body: text,
  state: z.string().default("open"),
  updated_at: time.optional(),
  pull_request: z.object({}).nullish(),
});

export const pullRequest = z.object({
  state: z.string(),
  // A fork that has been deleted has no repository.
  head: z.object({ ref: z.string(), sha: objectId, repo: repository.nullish() }),
  base: z.object({ sha: objectId }),
});

export interface Head {
  readonly branch: string;
  readonly commit: string;
  readonly isFork: boolean;
}

export function headOf(repo: string, { head }: Pick<z.output<typeof pullRequest>, "head">): Head {
  return { branch: head.ref, commit: head.sha, isFork: head.repo?.full_name.toLowerCase() !== repo.toLowerCase() };
}

/** An issue or a pull request. */
interface Subject {
  readonly number: number;
  readonly title: string;
  readonly body: string;
  readonly isOpen: boolean;
  readonly isPull: boolean;
  /** Absent in the event of a comment. */
  readonly head?: Head;
}

interface OnSubject {
  readonly repo: string;
  readonly subject: Subject;
  /** By GitHub's clock, in epoch milliseconds. */
  readonly at: number | undefined;
}

/** Something that a person did, which may ask for work. */
export interface Ask extends OnSubject {
  readonly kind: "opened" | "comment" | "label" | "review";
  readonly sender: User;
  /** What they wrote, or the label's name. */
  readonly text: string;
  /** Of the comment or the review. */
  readonly id?: number;
  readonly isApproval?: boolean;
}

export interface ClosingEvent extends OnSubject {
  readonly kind: "closed" | "reopened";
}

export interface CheckFailure {
  readonly kind: "failure";
  readonly repo: string;
  readonly commit: string;
  readonly check: Check;
}

export type Event = Ask | ClosingEvent | CheckFailure;

/** What the list of deliveries shows of any event. */
export const envelope = z.object({
  action: z.string().optional(),
  repository: repository.nullish(),
  sender: user.nullish(),
  issue: z.object({ number: z.int() }).optional(),
  pull_request: z.object({ number: z.int() }).optional(),
});

const sent = z.object({ repository, sender: user });
const onIssue = sent.extend({ issue });
const onPull = sent.extend({ pull_request: issue.extend({ head: pullRequest.shape.head }) });
const comment = z.object({ id: z.int(), body: text, created_at: time.optional() });
const review = z.object({ id: z.int(), body: text, state: z.string(), submitted_at: time.optional() });

function subjectOf(name: string, payload: unknown): OnSubject & { sender: User } {
  const given = validate(name.startsWith("pull_request") ? onPull : onIssue, payload);
  const repo = given.repository.full_name;
  const { number, title, body, state, updated_at: at } = "issue" in given ? given.issue : given.pull_request;
  const kind =
    "issue" in given
      ? { isPull: Boolean(given.issue.pull_request) }
      : { isPull: true, head: headOf(repo, given.pull_request) };
  return { repo, at, sender: given.sender, subject: { number, title, body, isOpen: state === "open", ...kind } };
}

/** The event, or else why there is nothing to act on. `name` is such as `issues.opened`. */
export function readEvent(name: string, payload: unknown): Event | string {
  switch (name) {
    case "issues.opened":
    case "pull_request.opened": {
      const about = subjectOf(name, payload);
      return { ...about, kind: "opened", text: `${about.subject.title}\n\n${about.subject.body}` };
    }
    case "issues.labeled": {
      const { label } = validate(z.object({ label: z.object({ name: z.string() }) }), payload);
      return { ...subjectOf(name, payload), kind: "label", text: label.name };
    }
    case "issue_comment.created": {
      const { id, body, created_at: at } = validate(z.object({ comment }), payload).comment;
      return { ...subjectOf(name, payload), kind: "comment", text: body, id, at };
    }
    case "pull_request_review.submitted": {
      const { id, body, state, submitted_at: at } = validate(z.object({ review }), payload).review;
      const isApproval = state.toLowerCase() === "approved";
      return { ...subjectOf(name, payload), kind: "review", text: body, id, at, isApproval };
    }
    case "issues.closed":
    case "pull_request.closed":
      return { ...subjectOf(name, payload), kind: "closed" };
    case "issues.reopened":
    case "pull_request.reopened":
      return { ...subjectOf(name, payload), kind: "reopened" };
    case "check_run.completed": {
      const { check_run: run } = validate(z.object({ check_run: z.looseObject({ head_sha: objectId }) }), payload);
      return failureOf(payload, run.head_sha, validate(checkRun, run));
    }
    case "status":
      return failureOf(payload, validate(z.object({ sha: objectId }), payload).sha, validate(commitStatus, payload));
    case "pull_request_review_comment.created":
      return "A line comment is read with its review.";
    case "ping":
      return "GitHub can reach Paddock, and the secret is right.";
    default:
      return "Paddock does not act on this event.";
  }
}

function failureOf(payload: unknown, commit: string, check: Check): CheckFailure | string {
  const repo = validate(z.object({ repository }), payload).repository.full_name;
  return check.failed ? { kind: "failure", repo, commit, check } : "The check has not failed.";
}
