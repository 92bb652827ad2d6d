import * as z from "zod";
import { nothing, page, paging, timestamp } from "../fields.ts";
import { url } from "../git-fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";

/** Where GitHub sends an owner's events. It takes no token: the signature decides. */
export function hookPath(owner: string): string {
  return `/hooks/github/${encodeURIComponent(owner)}`;
}

/** The events that Paddock reads. */
export const GITHUB_EVENTS = ["issues", "issue_comment", "pull_request", "pull_request_review", "check_run", "status"];

export const gitHubRepo = url
  .transform((address) => new URL(address).pathname.slice(1))
  .pipe(z.string().regex(/^[\w-]+\/[\w.-]+$/, "must be owner/repo"))
  .describe("`owner/repo`.");

const connectionInput = z.strictObject({
  webhookSecret: z.string().trim().min(1).max(limits.credentialChars),
  appId: z
    .union([
      z.int().min(1),
      z
        .string()
        .trim()
        .regex(/^[\w.]{1,64}$/),
    ])
    .optional()
    .describe("Without an app, the `github` egress rule gives the token."),
  privateKey: z.string().max(limits.credentialChars).optional().describe("The app's, as GitHub's PEM file has it."),
});
export type GitHubConnectionInput = z.output<typeof connectionInput>;

const connection = z
  .object({
    connected: z.boolean().describe("Whether Paddock takes GitHub's events."),
    host: z.string().describe("github.com, or the Enterprise host of the `github` egress rule."),
    hookUrl: z.string().describe("Where GitHub is to send its events. Only a path, over a service binding."),
    appId: z.string().optional(),
    hasCredential: z.boolean().describe("Whether there is an app, or a token in the `github` egress rule."),
    updatedAt: timestamp.optional(),
  })
  .meta({ id: "GitHubConnection" });
export type GitHubConnection = z.infer<typeof connection>;

const appRequest = z.strictObject({
  organization: z
    .string()
    .trim()
    .regex(/^[\w-]{1,64}$/, "must be an organization's name on GitHub")
    .optional()
    .describe("The app belongs to whoever opens the link, unless this is given."),
  publicUrl: z
    .url({ protocol: /^https?$/ })
    .max(limits.webhookUrlChars)
    .optional()
    .describe("Where GitHub can reach Paddock, if not at the address of this call."),
});
export type GitHubAppRequest = z.output<typeof appRequest>;

const finding = z.object({ ok: z.boolean(), detail: z.string() });
export type GitHubFinding = z.infer<typeof finding>;

export const deliveryStatus = z.enum(["pending", "handled", "ignored", "failed"]);

const delivery = z
  .object({
    id: z.string().describe("GitHub's id for it."),
    at: timestamp,
    event: z.string().describe("Such as `issue_comment.created`."),
    repo: z.string().optional(),
    number: z.int().optional().describe("Of the issue or the pull request."),
    sender: z.string().optional(),
    status: deliveryStatus,
    reason: z.string().optional().describe("What came of it, or why nothing did."),
    task: z.string().optional(),
  })
  .meta({ id: "GitHubDelivery" });
export type GitHubDelivery = z.infer<typeof delivery>;

const deliveryFilter = z.strictObject({
  status: z.array(deliveryStatus).max(deliveryStatus.options.length).default([]),
  ...paging,
});
export type GitHubDeliveryFilter = z.output<typeof deliveryFilter>;

const repository = z.object({ name: z.string(), url: z.string(), defaultBranch: z.string() });
export type GitHubRepository = z.infer<typeof repository>;

const PATH = "/v1/github";
const none = z.strictObject({});

export const gitHubRoutes = {
  putGitHub: {
    method: "PUT",
    path: PATH,
    summary: "Connect GitHub with a webhook's secret, and with an app that exists already",
    input: connectionInput,
    output: connection,
  },
  getGitHub: { method: "GET", path: PATH, summary: "Read how GitHub is connected", input: none, output: connection },
  deleteGitHub: {
    method: "DELETE",
    path: PATH,
    summary: "Forget the webhook's secret and the app. The app stays on GitHub",
    input: none,
    output: nothing,
  },
  startGitHubApp: {
    method: "POST",
    path: `${PATH}/app`,
    summary: "Get a link that makes a GitHub App and connects it. It works once",
    status: 201,
    input: appRequest,
    output: z.object({ url: z.string(), expiresAt: timestamp }),
  },
  checkGitHub: {
    method: "GET",
    path: `${PATH}/check`,
    summary: "Ask GitHub whether the connection works, with the permissions that it needs",
    input: none,
    output: page(finding),
  },
  listGitHubDeliveries: {
    method: "GET",
    path: `${PATH}/deliveries`,
    summary: "List what GitHub has sent and what came of it, newest first",
    input: deliveryFilter,
    output: page(delivery),
  },
  listGitHubRepositories: {
    method: "GET",
    path: `${PATH}/repositories`,
    summary: "List the repositories that the app or the token can see",
    input: none,
    output: page(repository),
  },
  listGitHubBranches: {
    method: "GET",
    path: `${PATH}/branches`,
    summary: "List a repository's branches",
    input: z.strictObject({ repo: gitHubRepo }),
    output: page(z.object({ name: z.string() })),
  },
} as const satisfies Routes;
