import * as z from "zod";
import { id, name, nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import { role } from "../roles.ts";
import type { Routes } from "../route.ts";
import { emailAddress } from "./people.ts";
import { usdAmount } from "./usage.ts";

export const DEFAULT_OWNER = "default";

/** Lets the admin token act as another owner. Its value is percent-encoded. */
export const OWNER_HEADER = "paddock-owner";

const token = z
  .object({
    id: z.string(),
    name: name.optional(),
    owner: name,
    person: z.string().optional(),
    personName: z.string().optional(),
    role,
    signIn: z.literal(true).optional().describe("It was made by signing in."),
    client: z.string().optional().describe("For an MCP client that connected with OAuth, the host or app that got it."),
    sandbox: id.optional(),
    readOnly: z.boolean(),
    createdAt: timestamp,
    expiresAt: timestamp.optional(),
    lastUsedAt: timestamp.optional(),
  })
  .meta({ id: "Token" });
export type Token = z.infer<typeof token>;

export const createdToken = token.extend({ token: z.string() });
export type CreatedToken = z.infer<typeof createdToken>;

const quota = z.strictObject({
  sandboxes: z.int().min(0),
  running: z.int().min(0),
  monthlyUsd: usdAmount
    .optional()
    .describe("The dollars that all its sandboxes may spend on models in a calendar month, in UTC."),
});
export type Quota = z.infer<typeof quota>;

/** Cloudflare's location hints for Durable Objects. */
export const LOCATIONS = [
  "wnam",
  "enam",
  "sam",
  "weur",
  "eeur",
  "apac",
  "apac-ne",
  "apac-se",
  "oc",
  "afr",
  "me",
] as const;
export type Location = (typeof LOCATIONS)[number];
const location = z
  .enum(LOCATIONS)
  .nullable()
  .describe("The region in which the owner's new sandboxes are placed. With null, each is placed near its creator.");

const owner = name.optional().describe("The caller's own, unless the admin token names another.");

const tokenCreation = z.strictObject({
  owner,
  name: name.optional().describe("What it is for."),
  person: emailAddress.optional().describe("Who acts through it: the caller, unless an admin names someone else."),
  role: role.optional().describe("By default its person's, or else the caller's. It is never above the caller's."),
  sandbox: id.optional().describe("The id or name of the one sandbox that it reaches."),
  readOnly: z.boolean().default(false).describe("The same as the role `viewer`."),
  expiresInMs: z.int().min(1).max(limits.maxLifetimeMs).optional(),
});
export type TokenCreation = z.infer<typeof tokenCreation>;

const ownerSummary = z
  .object({
    name,
    quota,
    used: quota.omit({ monthlyUsd: true }).describe("How many sandboxes it has, and how many of them run."),
  })
  .meta({ id: "Owner" });
export type Owner = z.infer<typeof ownerSummary>;

export const ownerRoutes = {
  whoAmI: {
    method: "GET",
    path: "/v1/me",
    summary: "Who the token acts as, and what it may do",
    input: z.strictObject({}),
    output: z.object({
      owner: name,
      admin: z.boolean().describe("Whether this is the admin token, which manages the whole deployment."),
      role,
      person: z.string().optional(),
      signIn: z.boolean().describe("Whether the token was made by signing in."),
      readOnly: z.boolean(),
      sandbox: id.optional(),
      quota,
      location,
    }),
  },
  createToken: {
    method: "POST",
    path: "/v1/tokens",
    summary: "Create a token. Its value is shown only here",
    status: 201,
    idempotent: true,
    input: tokenCreation,
    output: createdToken,
  },
  listTokens: {
    method: "GET",
    path: "/v1/tokens",
    summary: "List tokens. A person who is no admin sees only their own",
    input: z.strictObject({ owner, ...paging }),
    output: page(token),
  },
  revokeToken: {
    method: "DELETE",
    path: "/v1/tokens/{id}",
    summary: "Revoke a token, and the tokens that were made with it",
    input: z.strictObject({ id: z.string().max(2048) }),
    output: nothing,
  },
  signOut: {
    method: "POST",
    path: "/v1/me/sign-out",
    summary: "End the sign-in that makes this call",
    input: z.strictObject({}),
    output: nothing,
  },
  setLocation: {
    method: "PUT",
    path: "/v1/location",
    summary: "Choose the region of the owner's new sandboxes",
    input: z.strictObject({ location }),
    output: z.object({ location }),
  },
  listOwners: {
    method: "GET",
    path: "/v1/owners",
    summary: "List the deployment's owners",
    input: z.strictObject(paging),
    output: page(ownerSummary),
  },
  setQuota: {
    method: "PUT",
    path: "/v1/owners/{owner}/quota",
    summary: "Set how many sandboxes an owner may have, how many may run at once, and what it may spend in a month",
    input: quota.partial().extend({ owner: name, monthlyUsd: usdAmount.nullish().describe("`null` lifts it.") }),
    output: quota,
  },
} as const satisfies Routes;
