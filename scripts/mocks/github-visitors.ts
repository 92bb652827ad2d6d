import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import type { WebhookDefinition } from "@octokit/webhooks-examples";
import { sign } from "@octokit/webhooks-methods";
import type { MockGitHub } from "./github.ts";
import { pullOf, type State } from "./github-api.ts";

const EXAMPLES: WebhookDefinition[] = createRequire(import.meta.url)("@octokit/webhooks-examples");

type Fields = Record<string, object | string | number | null | undefined>;
type LineComment = Omit<NonNullable<ReturnType<State["lineComments"]["get"]>>[number], "user">;

export interface Sent {
  readonly id: string;
  readonly event: string;
  readonly body: string;
}

/** What people and CI do in one repository of the mock. Each act changes the mock, and gives the event to deliver. */
export class Visitors {
  readonly #github: MockGitHub;
  readonly #repo: string;
  readonly #issues = new Map<number, Fields>();

  constructor(github: MockGitHub, repo: string) {
    this.#github = github;
    this.#repo = repo;
    github.repos.set(repo, true);
  }

  /** The mock git host numbers pull requests from 1, so issues start higher. */
  openIssue(by: string, title: string, body: string): Sent & { number: number } {
    const number = 1000 + this.#issues.size;
    this.#issues.set(number, { number, title, body, state: "open", user: userOf(by) });
    return { number, ...this.#event("issues.opened", by, { issue: this.#issue(number) }) };
  }

  label(by: string, number: number, name: string): Sent {
    return this.#event("issues.labeled", by, { issue: this.#issue(number), label: { name } });
  }

  comment(by: string, number: number, body: string): Sent {
    const at = this.#github.now();
    const comment = { id: Date.parse(at) / 1000, user: userOf(by), body, created_at: at, updated_at: at };
    this.#github.comments.push({ ...comment, repo: this.#repo, number });
    return this.#event("issue_comment.created", by, { issue: this.#issue(number), comment });
  }

  /** With `forkAt`, it is from a fork whose head is that commit. */
  openPull(head: string, title: string, forkAt?: string): number {
    const { host, forks } = this.#github;
    const number = host.pullRequests.filter(({ repository }) => repository === this.#repo).length + 1;
    const about = { repository: this.#repo, html_url: `https://github.test/${this.#repo}/pull/${number}` };
    host.pullRequests.push({
      reviewers: [],
      labels: [],
      ...about,
      number,
      head,
      title,
      base: "main",
      body: null,
      draft: false,
      state: "open",
    });
    if (forkAt) forks.set(`${this.#repo}#${number}`, forkAt);
    return number;
  }

  async review(
    by: string,
    number: number,
    body: string,
    lines: LineComment[] = [],
    state = "commented",
  ): Promise<Sent> {
    const at = this.#github.now();
    const [id, user] = [Date.parse(at) / 1000, userOf(by)];
    this.#github.lineComments.set(
      id,
      lines.map((line) => ({ ...line, user })),
    );
    const review = { id, user, body, state, submitted_at: at };
    return this.#event("pull_request_review.submitted", by, { review, pull_request: await this.#pull(number) });
  }

  async setState(by: string, number: number, action: "closed" | "reopened"): Promise<Sent> {
    const issue = this.#issues.get(number);
    Object.assign(issue ?? this.#stored(number) ?? {}, { state: action === "closed" ? "closed" : "open" });
    if (issue) return this.#event(`issues.${action}`, by, { issue: this.#issue(number) });
    return this.#event(`pull_request.${action}`, by, { pull_request: await this.#pull(number) });
  }

  check(sha: string, name: string, conclusion: "success" | "failure", log = ""): Sent {
    const id = this.#github.checks.length + 1;
    this.#github.checks.push({ sha, id, name, conclusion, log });
    return this.#event("check_run.completed", "ci[bot]", { check_run: { id, name, conclusion, head_sha: sha } });
  }

  status(sha: string, context: string, state: string, description: string): Sent {
    this.#github.statuses.push({ sha, context, state });
    return this.#event("status", "ci[bot]", { sha, context, state, description });
  }

  /** What Paddock has written there. */
  said(number: number): string[] {
    const there = this.#github.comments.filter((each) => each.repo === this.#repo && each.number === number);
    return there.filter(({ user }) => user.login === "robot").map(({ body }) => body);
  }

  #stored(number: number): State["host"]["pullRequests"][number] | undefined {
    return this.#github.host.pullRequests.find((each) => each.repository === this.#repo && each.number === number);
  }

  #issue(number: number): Fields {
    const { title, body, state, html_url } = this.#stored(number) ?? {};
    const fields = this.#issues.get(number) ?? { number, title, body, state, pull_request: { html_url } };
    return { ...fields, updated_at: this.#github.now() };
  }

  async #pull(number: number): Promise<object> {
    return { ...(await pullOf(this.#github, this.#repo, number)), updated_at: this.#github.now() };
  }

  /** One of GitHub's own example payloads, with these fields laid over its parts. */
  #event(name: string, by: string, fields: Fields): Sent {
    const [event = "", action] = name.split(".");
    const examples = EXAMPLES.find((each) => each.name === event)?.examples as Fields[];
    const example = { ...(examples.find((each) => each.action === action) ?? examples[0]), action } as Fields;
    for (const [key, value] of Object.entries({
      ...fields,
      sender: userOf(by),
      repository: { full_name: this.#repo },
    })) {
      example[key] = typeof value === "object" ? { ...(example[key] as object), ...value } : value;
    }
    return { id: randomUUID(), event, body: JSON.stringify(example) };
  }
}

function userOf(login: string): { login: string; type: string } {
  return { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
}

/** Posts an event to a hook as GitHub does. */
export async function deliver(hookUrl: string, secret: string, { id, event, body }: Sent): Promise<Response> {
  const headers = {
    "content-type": "application/json",
    "x-github-delivery": id,
    "x-github-event": event,
    "x-hub-signature-256": await sign(secret, body),
  };
  return fetch(hookUrl, { method: "POST", headers, body });
}
