import type { ServerResponse } from "node:http";
import type { SeenRequest } from "./upstream.ts";

export interface PullRequest {
  /** `owner/repo`. */
  readonly repository: string;
  readonly number: number;
  readonly html_url: string;
  readonly head: string;
  readonly base: string;
  readonly draft: boolean;
  /** Logins, and teams by their slugs. */
  reviewers: string[];
  labels: string[];
  title: string;
  body: string | null;
  state: "open" | "closed";
}

interface Host {
  readonly token: string;
  readonly site: string;
  /** A test may edit or close one, as a person would. */
  readonly pullRequests: PullRequest[];
  /** Undefined if there is no such repository. */
  branches(name: string): Promise<string[] | undefined>;
}

const PATH =
  /^\/repos\/([\w-]+\/[\w.-]+)(\/(?:pulls|issues(?=\/\d+\/labels))(?:\/(\d+)(?:\/(labels|requested_reviewers))?)?)?$/;
/** The one login that is no collaborator. */
const STRANGER = "stranger";

type Reply = [status: number, json: unknown];

/** The part of GitHub's API that lists, opens and updates pull requests, and gives them reviewers and labels. */
export async function servePullRequests(host: Host, request: SeenRequest, response: ServerResponse): Promise<void> {
  const [status, json] = await reply(host, request);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
}

async function reply(host: Host, { method, url, headers, body }: SeenRequest): Promise<Reply> {
  if (headers.authorization !== `Bearer ${host.token}`) return [401, { message: "Bad credentials" }];
  const { pathname, searchParams } = new URL(url, "https://api.github.test");
  const [, repository = "", pulls, number, list] = PATH.exec(pathname) ?? [];
  const branches = repository ? await host.branches(repository) : undefined;
  if (!branches) return [404, { message: "Not Found" }];
  if (!pulls) return [200, { full_name: repository, default_branch: "main" }];

  const own = host.pullRequests.filter((pull) => pull.repository === repository);
  const open = (head: string | undefined, base: string | undefined): PullRequest[] =>
    own.filter(
      (pull) => pull.state === "open" && pull.head === (head ?? pull.head) && pull.base === (base ?? pull.base),
    );
  const fields = method === "GET" ? {} : JSON.parse(String(body));
  if (number) {
    const pull = own.find((each) => each.number === Number(number));
    if (!pull) return [404, { message: "Not Found" }];
    return list ? addTo(pull, fields) : [200, Object.assign(pull, fields)];
  }
  if (method === "GET") {
    const found = open(searchParams.get("head")?.split(":")[1], searchParams.get("base") ?? undefined);
    return [200, found.map((pull) => ({ ...pull, head: { ref: pull.head }, base: { ref: pull.base } }))];
  }

  const field = ["base", "head"].find((each) => !branches.includes(fields[each]));
  if (field) return invalid({ field, code: "invalid" });
  if (open(fields.head, fields.base).length > 0) return invalid({ message: "A pull request already exists." });
  const next = own.length + 1;
  const html_url = `${host.site}/${repository}/pull/${next}`;
  const pull = {
    draft: false,
    reviewers: [],
    labels: [],
    ...fields,
    body: fields.body || null,
    repository,
    number: next,
    html_url,
    state: "open",
  };
  host.pullRequests.push(pull);
  return [201, pull];
}

function addTo(pull: PullRequest, fields: Partial<Record<string, string[]>>): Reply {
  const { labels = [], reviewers = [], team_reviewers: teams = [] } = fields;
  if (reviewers.includes(STRANGER)) return [422, { message: "Reviews may only be requested from collaborators." }];
  pull.labels = [...new Set([...pull.labels, ...labels])];
  pull.reviewers = [...new Set([...pull.reviewers, ...reviewers, ...teams])];
  return [200, pull];
}

function invalid(error: object): Reply {
  return [422, { message: "Validation Failed", errors: [error] }];
}
