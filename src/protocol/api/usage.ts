import * as z from "zod";
import { nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";

export const usdAmount = z.number().min(0).max(limits.maxUsd);

export const budget = z
  .strictObject({
    usd: usdAmount.optional().describe("In US dollars."),
    tokens: z.int().min(0).optional().describe("Input and output together."),
  })
  .refine(({ usd, tokens }) => usd !== undefined || tokens !== undefined, "needs usd, tokens or both");

export const used = z.object({
  tokens: z.int().describe("Metered outside the container."),
  usd: z.number().nullable().describe("Null where a model has no known price."),
  pricedUsd: z.number().optional().describe("Present if `usd` is null: what the models with a price cost."),
  unpricedTokens: z.int().optional().describe("Present if `usd` is null: the tokens of the models with no price."),
});

export const usedInDetail = used.extend({
  inputTokens: z.int().describe("Cache reads and writes included."),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  outputTokens: z.int().describe("Reasoning included."),
});
export type UsedInDetail = z.infer<typeof usedInDetail>;

export const containerMs = z.int().describe("How long containers ran. It is no part of `usd`.");

export const USAGE_GROUPS = ["day", "model", "repo", "person", "label"] as const;
export type UsageGroup = (typeof USAGE_GROUPS)[number];

/** The day in UTC, as `2027-01-31`. */
export function dayOf(time: number | string): string {
  return new Date(time).toISOString().slice(0, 10);
}

const day = z.union([z.iso.date(), z.iso.datetime({ offset: true })], "must be a day such as 2027-01-31, or a time");

const usageQuery = z.strictObject({
  since: day.optional().describe(`The first day, in UTC. By default the last ${limits.defaultUsageDays} days.`),
  until: day.optional().describe("The last day. By default today."),
  by: z.enum(USAGE_GROUPS).default("day"),
  ...paging,
});
export type UsageQuery = z.output<typeof usageQuery>;

const usageTotal = usedInDetail.extend({ containerMs });
export type UsageTotal = z.infer<typeof usageTotal>;

const usageRow = usageTotal.extend({
  key: z.string().nullable().describe("The day, model, repository, person or `label=value`. Null stands for none."),
});
export type UsageRow = z.infer<typeof usageRow>;

const month = z.object({
  monthlyUsd: z.number().optional().describe("The owner's quota, if it has one."),
  usedUsd: z.number().describe("What counts against it, tokens with no price included."),
  endsAt: timestamp,
});
export type UsageMonth = z.infer<typeof month>;

const usageReport = z
  .object({
    since: z.iso.date(),
    until: z.iso.date(),
    by: z.enum(USAGE_GROUPS),
    items: z.array(usageRow).describe("Days oldest first, and all else dearest first."),
    cursor: z.string().optional().describe("Present if there is more."),
    total: usageTotal,
    month: month.describe("This calendar month, in UTC, whatever the days asked for."),
  })
  .meta({ id: "UsageReport" });
export type UsageReport = z.infer<typeof usageReport>;

const modelName = z
  .string()
  .trim()
  .toLowerCase()
  .min(1)
  .max(limits.modelNameChars)
  .regex(/^[!-~]+$/, "must be a model's name, with no spaces")
  .describe("As usage reports name it. `*` stands for any text.");

const rates = z.strictObject({
  input: usdAmount.describe("Dollars for a million tokens, as are the others."),
  output: usdAmount,
  cacheRead: usdAmount.optional().describe("As `input`, unless given."),
  cacheWrite: usdAmount.optional().describe("As `input`, unless given."),
  cacheWrite1h: usdAmount.optional().describe("For a cache that lasts an hour. As `cacheWrite`, unless given."),
});

const ownPrice = rates.extend({ model: modelName });
export type OwnPrice = z.output<typeof ownPrice>;

const price = z
  .object({ model: z.string(), ...rates.shape, source: z.enum(["built-in", "owner"]) })
  .meta({ id: "Price" });
export type Price = z.infer<typeof price>;

const PRICE_PATH = "/v1/prices/{model}";
const named = z.strictObject({ model: modelName });

export const usageRoutes = {
  getUsage: {
    method: "GET",
    path: "/v1/usage",
    summary: "Dollars, tokens and container time, by day, model, repository, person or label",
    input: usageQuery,
    output: usageReport,
  },
  listPrices: {
    method: "GET",
    path: "/v1/prices",
    summary: "List the prices that the owner has set",
    input: z.strictObject({}),
    output: page(price),
  },
  getPrice: {
    method: "GET",
    path: PRICE_PATH,
    summary: "Read a model's price for a short prompt: the owner's own, or else the built-in one",
    input: named,
    output: price,
  },
  putPrice: {
    method: "PUT",
    path: PRICE_PATH,
    summary: "Set a model's price, for the calls that begin from now on",
    input: ownPrice,
    output: price,
  },
  deletePrice: {
    method: "DELETE",
    path: PRICE_PATH,
    summary: "Delete a price that the owner has set. A built-in one applies again",
    input: named,
    output: nothing,
  },
} as const satisfies Routes;
