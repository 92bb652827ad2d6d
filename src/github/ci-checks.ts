import * as z from "zod";
import { inTime } from "../objects/deadline.ts";
import { hostOf, isPublicHost } from "../policy/addresses.ts";
import { checkDestination } from "../policy/destinations.ts";
import { messageOf } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { plain } from "../protocol/plain-text.ts";
import { API_HEADERS, unlessAbsent } from "./ask.ts";
import { sendDirectly } from "./direct.ts";
import { type GitHub, listAll } from "./github.ts";

// A CI service reports on a commit with a check run, or with the older commit status. Here both are a `Check`.

export interface Check {
  readonly kind: "run" | "status";
  readonly name: string;
  readonly failed: boolean;
  /** What the service itself says of it. */
  readonly summary: string;
  /** For GitHub Actions, the job that has its log. */
  readonly job?: number | undefined;
}

const text = z.string().nullish();

export const checkRun = z
  .object({
    id: z.int(),
    name: z.string(),
    conclusion: text,
    output: z.object({ title: text, summary: text, text }).nullish(),
    app: z.object({ slug: text }).nullish(),
  })
  .transform(
    ({ id, name, conclusion, output, app }): Check => ({
      kind: "run",
      name,
      failed: conclusion === "failure" || conclusion === "timed_out",
      summary: tailOf([output?.title, output?.summary, output?.text].filter(Boolean).join("\n")),
      job: app?.slug === "github-actions" ? id : undefined,
    }),
  );

export const commitStatus = z.object({ context: z.string(), state: z.string(), description: text }).transform(
  ({ context, state, description }): Check => ({
    kind: "status",
    name: context,
    failed: state === "failure" || state === "error",
    summary: description ?? "",
  }),
);

const LISTS = {
  run: ["check-runs", z.object({ check_runs: z.array(checkRun) }).transform((page) => page.check_runs)],
  status: ["status", z.object({ statuses: z.array(commitStatus) }).transform((page) => page.statuses)],
} as const;

/** The latest result of each check of one kind. */
export async function checksOf(github: GitHub, repo: string, commit: string, kind: Check["kind"]): Promise<Check[]> {
  const [path, page] = LISTS[kind];
  return (await unlessAbsent(listAll<Check>(github, `/repos/${repo}/commits/${commit}/${path}`, page))) ?? [];
}

/** The end of a check's log. If that cannot be read, the text says why, and the agent can still run the check itself. */
export async function logOf(github: GitHub, repo: string, { job, summary }: Check): Promise<string> {
  if (job === undefined) return summary;
  const log = await inTime(limits.gitHubReplyMs, () => jobLog(github, repo, job)).catch(
    (error: unknown) => `Its log could not be read: ${messageOf(error)}`,
  );
  return [summary, log].filter(Boolean).join("\n");
}

async function jobLog(github: GitHub, repo: string, job: number): Promise<string> {
  const url = `${github.root}/repos/${repo}/actions/jobs/${job}/logs`;
  let response = await github.send(new Request(url, { headers: API_HEADERS }));
  const location = response.headers.get("location");
  if (location) {
    await response.body?.cancel();
    const link = new URL(location, github.upstreamRoot).href;
    // The link may lead to a private address only if this GitHub is itself at one, which only the deployment's admin can set.
    checkDestination("The log's link", link, !isPublicHost(hostOf(new URL(github.upstreamRoot))));
    // The link is signed, and its host gets no credential.
    response = await sendDirectly(new Request(link), []);
  }
  if (!response.ok) throw new Error(`GitHub answered ${response.status}.`);
  let end = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    end = (end + chunk).slice(-8 * limits.ciLogTailChars);
  }
  const lines = end.replaceAll(/^\d{4}-[\d-]+T[\d:.]+Z /gm, "");
  // The runner's own clearing up follows the failure, and can be longer than the tail.
  const clearingUp = lines.indexOf("\nPost job cleanup.", lines.lastIndexOf("##[error]"));
  return tailOf(clearingUp < 0 ? lines : lines.slice(0, clearingUp));
}

function tailOf(log: string): string {
  return plain(log).slice(-limits.ciLogTailChars).toWellFormed();
}
