import * as z from "zod";
import { envName, name, nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import { wireFormat } from "../providers.ts";
import type { Routes } from "../route.ts";
import { budget, usedInDetail } from "./usage.ts";

export const ruleName = z
  .string()
  .toLowerCase()
  .regex(/^[a-z0-9][\w.-]{0,62}$/, "must be 1 to 63 letters, digits or . _ -, and start with a letter or a digit");

const hostText = z
  .string()
  .trim()
  .toLowerCase()
  .max(253)
  .overwrite((host) => host.replace(/\.$/, ""));
const HOST_PATTERN = /^(\*\.)?[\w-]+(\.[\w-]+)*$/;
const HOST_ADVICE = "must be a hostname in ASCII, such as example.com or *.example.com, with no scheme, port or path";

const patternText = z.string().trim().min(1).max(limits.egressPatternChars);
const listOf = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> => z.array(item).max(limits.egressPatterns);

const method = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^[A-Z-]{1,20}$/, "must be an HTTP method, such as GET");

export const upstream = patternText.refine(
  (url) => /^https?:\/\/[^\s@?#/\\]+(\/[^\s?#]*)?$/i.test(url) && URL.canParse(url),
  "must be an https URL with no user, password, query or fragment",
);

const credentialPlace = z.strictObject({
  header: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[\w-]{1,64}$/, "must be a header's name, such as authorization")
    .refine(
      (header) => !/^(host|connection|upgrade|(content|transfer|accept)-(length|encoding))$/.test(header),
      "is a header that HTTP itself needs",
    ),
  scheme: z.enum(["raw", "bearer", "basic"]).default("raw").describe("For `basic`, give `user:password` or a token."),
  env: envName.max(128).optional().describe("The variable that gets the placeholder."),
});

export const credentialValue = z
  .string()
  .trim()
  .max(limits.credentialChars)
  .regex(/^[ -~]+$/, "must be one line of printable ASCII");

const gitPolicy = z.strictObject({
  branches: listOf(patternText).default(["paddock/*"]).describe("The branches that may be pushed."),
  tags: z.boolean().default(false).describe("Whether tags may be pushed."),
  deletions: z.boolean().default(false).describe("Whether a ref that may be pushed may also be deleted."),
});
export type GitPolicy = z.output<typeof gitPolicy>;
export const DEFAULT_GIT_POLICY: GitPolicy = gitPolicy.parse({});

export const declaredProvider = z.strictObject({
  format: wireFormat.describe("The API that the endpoint speaks."),
  basePath: patternText
    .regex(/^\/[^\s?#*]*$/, "must start with / and hold no space, query or *")
    .optional()
    .describe("What agents put before `/chat/completions` or `/messages`. By default `/v1`."),
  model: patternText.describe("The model to use when a session names none."),
});

/** Which requests a rule takes, and where it sends them. */
export const ruleScope = z.strictObject({
  name: ruleName,
  hosts: listOf(hostText.regex(HOST_PATTERN, HOST_ADVICE)).min(1).describe("Exact, or `*.suffix`."),
  methods: listOf(method).min(1).optional(),
  paths: listOf(patternText.regex(/^\/[^\s?#]*$/, "must start with / and hold no space or query"))
    .min(1)
    .optional()
    .describe("`*` stands for any text."),
  upstream: upstream.optional().describe("The path and query are appended to it. By default, the host over HTTPS."),
  git: gitPolicy.optional().describe("Puts the rule behind the git guard. `{}` takes the defaults."),
  provider: declaredProvider
    .optional()
    .describe("Declares that its first host serves models. Agents can then use it, behind the meter and the guard."),
  providerFetches: z
    .boolean()
    .optional()
    .describe("Lets a request tell a model provider to connect to other hosts, which the audit log cannot show."),
});
export type RuleScope = z.output<typeof ruleScope>;

const ruleInput = ruleScope.extend({
  credential: credentialPlace
    .extend({ value: credentialValue.optional().describe("May be left out while hosts and upstream stay the same.") })
    .optional(),
});
export type RuleInput = z.output<typeof ruleInput>;

export type Credential = z.output<typeof credentialPlace> & { readonly value: string };

const ruleLogin = z.object({
  state: z.enum(["active", "ended"]).describe("One that has `ended` needs a new sign-in."),
  reason: z.string().optional().describe("Why it has ended."),
  server: z.string().describe("The host of the OAuth server."),
  redirectUri: z.string().optional().describe("Of its last sign-in, if that was with an app that you registered."),
  signedInAt: timestamp,
  refreshedAt: timestamp.optional(),
});

export const egressRule = z
  .object({
    ...ruleScope.shape,
    hosts: z.array(z.string()),
    source: z.enum(["built-in", "code", "owner"]),
    byDefault: z.boolean().describe("Whether a sandbox carries it when `egress.rules` is not given."),
    credential: credentialPlace.optional().describe("Present if the rule holds a value."),
    login: ruleLogin.optional().describe("Present if its credential is from an OAuth sign-in."),
    subscriber: z.string().optional().describe("Present if it holds a personal subscription: whom alone it serves."),
    needsGrant: z.boolean().optional().describe("True if it has a Worker secret that this owner may not use yet."),
  })
  .meta({ id: "EgressRule" });
export type EgressRule = z.output<typeof egressRule>;

const allowedHost = hostText.refine((host) => host === "*" || HOST_PATTERN.test(host), HOST_ADVICE);

/** The part of a sandbox's settings that egress reads. */
export const egressSettings = {
  egress: z.strictObject({
    rules: z
      .array(ruleName)
      .max(limits.egressRules)
      .optional()
      .describe("By default the model providers, the package registries, and the git rule for each checkout."),
    keepDefaults: z
      .boolean()
      .optional()
      .describe(
        "True adds `rules` to the default ones, as is done anyway where the owner's policy has default rules. False leaves out the policy's rules and hosts.",
      ),
    allow: listOf(allowedHost).optional().describe("Hosts to reach with no credential. `*` is the public internet."),
  }),
  budget: budget
    .nullable()
    .describe(`Over the sandbox's life. ${limits.defaultBudgetTokens} tokens unless given. \`null\` lifts it.`),
};

export type EgressSettings = z.output<typeof egressSettings.egress>;

const tokenCounts = z.object({ inputTokens: z.int().describe("Cached input included."), outputTokens: z.int() });
export type TokenCounts = z.infer<typeof tokenCounts>;

/** What egress adds to a sandbox's record. */
export const egressDetails = {
  usage: usedInDetail.describe("Metered from the providers' replies."),
};

const decision = z.enum(["allowed", "denied"]);

const auditEntry = z
  .object({
    id: z.string(),
    at: timestamp,
    method: z.string(),
    host: z.string(),
    path: z.string().describe("Without the query."),
    decision,
    rule: z.string().optional(),
    reason: z.string().optional().describe("Why it was denied, or failed."),
    status: z.int().optional().describe("Absent until the reply begins."),
    durationMs: z.int().optional().describe("Until the reply began."),
    requestBytes: z.int().optional(),
    responseBytes: z.int().optional().describe("Absent for a compressed reply that states no length."),
    usage: tokenCounts.optional(),
    usd: z.number().nullable().optional().describe("What a model call cost. Null where its model has no price."),
    model: z.string().optional().describe("The model that the call was priced as."),
    count: z.int().optional().describe("Present if it stands for this many denied requests alike. `at` is the last."),
    firstAt: timestamp.optional().describe("With `count`, when the first of them was made."),
    by: z.literal("paddock").optional().describe("Present if the Worker made the request, and not the container."),
  })
  .meta({ id: "AuditEntry" });
export type AuditEntry = z.infer<typeof auditEntry>;

const droppedRequests = z.object({
  decision,
  host: z.string().describe("`*` stands for the hosts that are not counted apart."),
  count: z.int(),
  firstAt: timestamp,
  lastAt: timestamp,
});
export type DroppedRequests = z.infer<typeof droppedRequests>;

const auditPage = z.object({
  items: z.array(auditEntry),
  cursor: z.string().optional().describe("Present if there is more."),
  dropped: z
    .array(droppedRequests)
    .optional()
    .describe("Present if the log is full: the requests that it only counted."),
});
export type AuditPage = z.infer<typeof auditPage>;

const auditQuery = z.strictObject({
  decision: decision.optional(),
  host: hostText.optional(),
  rule: ruleName.optional(),
  method: method.optional(),
  since: z.iso.datetime({ offset: true }).optional(),
  order: z.enum(["newest", "oldest"]).default("newest"),
  ...paging,
});
export type AuditQuery = z.output<typeof auditQuery>;

export const hostChange = z.strictObject({
  hosts: listOf(allowedHost).min(1).describe("Such as example.com or `*.example.com`."),
});

const RULE_PATH = "/v1/egress-rules/{name}";
const GRANT_PATH = "/v1/owners/{owner}/grants/{rule}";
const grant = z.strictObject({ owner: name, rule: ruleName }).meta({ id: "RuleGrant" });
export type RuleGrant = z.output<typeof grant>;
const named = z.strictObject({ name: ruleName });

export const ruleRoutes = {
  putEgressRule: {
    method: "PUT",
    path: RULE_PATH,
    summary: "Create, replace or rotate an egress rule. Running sandboxes follow at once",
    input: ruleInput,
    output: egressRule,
  },
  getEgressRule: { method: "GET", path: RULE_PATH, summary: "Read an egress rule", input: named, output: egressRule },
  listEgressRules: {
    method: "GET",
    path: "/v1/egress-rules",
    summary: "List the egress rules that a sandbox can carry",
    input: z.strictObject({}),
    output: page(egressRule),
  },
  deleteEgressRule: {
    method: "DELETE",
    path: RULE_PATH,
    summary: "Delete an owner's egress rule. A built-in rule that it replaced applies again",
    input: named,
    output: nothing,
  },
  grantEgressRule: {
    method: "PUT",
    path: GRANT_PATH,
    summary: "Let an owner use the Worker secrets of one built-in rule. Running sandboxes follow at once",
    input: z.strictObject(grant.shape),
    output: grant,
  },
  revokeEgressGrant: {
    method: "DELETE",
    path: GRANT_PATH,
    summary: "Take back an owner's use of a built-in rule's Worker secrets. Running sandboxes follow at once",
    input: z.strictObject(grant.shape),
    output: nothing,
  },
  listEgressGrants: {
    method: "GET",
    path: "/v1/owners/{owner}/grants",
    summary: "List the built-in rules whose Worker secrets an owner may use",
    input: grant.pick({ owner: true }),
    output: page(grant),
  },
} as const satisfies Routes;

export const egressRoutes = {
  allowHosts: {
    method: "POST",
    path: "/egress/allow",
    summary: "Add hosts to the sandbox's `egress.allow`, and keep those that it has",
    input: hostChange,
    output: egressSettings.egress,
  },
  disallowHosts: {
    method: "POST",
    path: "/egress/disallow",
    summary: "Remove hosts from the sandbox's `egress.allow`, and keep the rest",
    input: hostChange,
    output: egressSettings.egress,
  },
  audit: {
    method: "GET",
    path: "/audit",
    summary: "The sandbox's outbound requests",
    input: auditQuery,
    output: auditPage,
  },
} as const satisfies Routes;
