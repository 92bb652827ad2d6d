import * as z from "zod";
import { id, name, nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import { role } from "../roles.ts";
import type { Routes } from "../route.ts";

export const DEFAULT_OWNER = "default";

/** Lets the admin token act as another owner. Its value is percent-encoded. */
export const OWNER_HEADER = "paddock-owner";

const token = z
  .object({
    id: z.string(),
    name: name.optional(),
    owner: name,
    person: z.string().optional(),
    role,
    sandbox: id.optional(),
    readOnly: z.boolean(),
    createdAt: timestamp,
    expiresAt: timestamp.optional(),
  })
  .meta({ id: "Token" });
export type Token = z.infer<typeof token>;

const quota = z.strictObject({ sandboxes: z.int().min(0), running: z.int().min(0) });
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
    input: z.strictObject({
      owner,
      name: name.optional().describe("What it is for."),
      person: z.email().toLowerCase().optional().describe("The email address of the person who acts through it."),
      role: role.optional(),
      sandbox: id.optional().describe("The id or name of the one sandbox that it reaches."),
      readOnly: z.boolean().default(false),
      expiresInMs: z.int().min(1).max(limits.maxLifetimeMs).optional(),
    }),
    output: token.extend({ token: z.string() }),
  },
  listTokens: {
    method: "GET",
    path: "/v1/tokens",
    summary: "List tokens",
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
  setLocation: {
    method: "PUT",
    path: "/v1/location",
    summary: "Choose the region of the owner's new sandboxes",
    input: z.strictObject({ location }),
    output: z.object({ location }),
  },
  setQuota: {
    method: "PUT",
    path: "/v1/owners/{owner}/quota",
    summary: "Set how many sandboxes an owner may have, and how many may run at once",
    input: quota.partial().extend({ owner: name }),
    output: quota,
  },
} as const satisfies Routes;
