import * as z from "zod";
import { askGitHub, type GitHubApi, type Write } from "../github/ask.ts";
import { addReviewersAndLabels } from "../github/reviewers-and-labels.ts";
import { apiRoot, isOnGitHub } from "../policy/github-site.ts";
import type {
  FetchRequest,
  OpenForBranch,
  PullRequest,
  PullRequestCreation,
  Pushed,
  PushRequest,
} from "../protocol/api/git.ts";
import { PaddockError } from "../protocol/errors.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { authorize } from "./authority.ts";
import { fetchWithCredential } from "./egress.ts";
import type { SandboxContext } from "./operation.ts";
import { inTemplate } from "./pull-request-template.ts";
import { bodyWithReceipt, replaceReceipt } from "./receipt-section.ts";

const repository = z.object({ default_branch: z.string() });
const pull = z.object({ number: z.int(), html_url: z.string(), body: z.string().nullish() });
const pullWithBase = pull.extend({ base: z.object({ ref: z.string() }) });

export function push({ principal, sandbox }: SandboxContext, request: PushRequest): Promise<Pushed> {
  // CI runs with the repository's secrets, which are beyond a token for one sandbox.
  if (request.allowCiChanges) authorize(principal, { scope: "owner", role: "member" });
  return sandbox.repository.push(request, { byOwner: principal.sandbox === undefined });
}

/** Pushes first, so the branch is one that the git guard allows. The Worker asks GitHub: the container gets no token for its API. */
export async function openPullRequest(context: SandboxContext, creation: PullRequestCreation): Promise<PullRequest> {
  const { title, body, receipt, draft, reviewers, labels, template, base: chosenBase, ...request } = creation;
  // A label can start a workflow, an automation or a merge.
  if (labels.length > 0) authorize(context.principal, { scope: "owner", role: "member" });
  const checkout = await context.sandbox.repository.pushable(request.path);
  const { api, pathname, account } = await gitHubRepositoryAt(context, checkout.url);
  const pushed = await push(context, request);
  const ask = <Reply extends z.ZodType>(path: string, reply: Reply, write?: Write): Promise<z.output<Reply>> =>
    askGitHub(api, `/repos${pathname}${path}`, reply, write).catch((error: unknown) => {
      if (!(error instanceof PaddockError)) throw error;
      const failed =
        write?.method === "PATCH" ? "its pull request's receipt was not updated" : "no pull request was opened";
      throw new PaddockError(error.code, `The branch was pushed, but ${failed}. ${error.message}`);
    });

  const query = new URLSearchParams({ head: `${account}:${pushed.branch}`, ...(chosenBase && { base: chosenBase }) });
  const [open] = await ask(`/pulls?${query}`, z.array(pull));
  if (open && receipt !== undefined) {
    const json = { body: replaceReceipt(open.body ?? "", receipt) };
    if (json.body !== open.body) await ask(`/pulls/${open.number}`, pull, { method: "PATCH", json });
  }

  async function create(): Promise<z.output<typeof pull>> {
    const startedFrom = checkout.branch === pushed.branch ? undefined : checkout.branch;
    const base = chosenBase ?? startedFrom ?? (await ask("", repository)).default_branch;
    const outline = template && (await context.sandbox.repository.pullRequestTemplate(request.path));
    const text = bodyWithReceipt(outline ? inTemplate(body, outline) : body, receipt);
    return ask("/pulls", pull, { method: "POST", json: { title, body: text, draft, base, head: pushed.branch } });
  }
  const { number, html_url: url } = open ?? (await create());
  const warnings = await addReviewersAndLabels(api, { repository: `/repos${pathname}`, number, reviewers, labels });
  return { ...pushed, number, url, created: !open, ...(warnings.length > 0 && { warnings }) };
}

export async function listPullRequests(
  context: SandboxContext,
  { path, branch }: FetchRequest,
): Promise<{ items: OpenForBranch[] }> {
  const { api, pathname, account } = await gitHubRepositoryAt(
    context,
    (await context.sandbox.repository.pushable(path)).url,
  );
  const query = new URLSearchParams({ head: `${account}:${branch}` });
  const open = await askGitHub(api, `/repos${pathname}/pulls?${query}`, z.array(pullWithBase));
  return { items: open.map(({ number, html_url: url, base }) => ({ number, url, base: base.ref })) };
}

async function gitHubRepositoryAt(
  context: SandboxContext,
  url: string,
): Promise<{ api: GitHubApi; pathname: string; account: string | undefined }> {
  if (!isOnGitHub(url, await loadRuleBook(context, context.principal.owner))) {
    const way = "Push the branch, and open one on its host.";
    throw new PaddockError("unsupported", `Pull requests are opened only on GitHub, and this is ${url}. ${way}`);
  }
  const { hostname, pathname } = new URL(url);
  const [, account] = pathname.split("/");
  const api: GitHubApi = { root: apiRoot(hostname), send: (leaving) => fetchWithCredential(context, leaving) };
  return { api, pathname, account };
}
