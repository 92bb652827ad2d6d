import * as z from "zod";
import { name, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { containerMs, used } from "./usage.ts";

const item = z.object({
  kind: z.enum(["task", "sandbox", "automation", "webhook"]),
  id: z.string().describe("For an automation or a webhook, its name."),
  title: z.string(),
  status: z.string(),
  reason: z.string().optional().describe("Why it failed or waits."),
  at: timestamp,
});
export type OverviewItem = z.infer<typeof item>;

const items = z.object({
  count: z.int(),
  items: z.array(item).describe(`The newest ${limits.overviewItems}.`),
});
export type OverviewItems = z.infer<typeof items>;

const overview = z
  .object({
    owner: name,
    deleting: z.boolean().describe("An owner that is being deleted shows nothing else."),
    running: items.describe("Tasks that have not ended, and sandboxes that are awake."),
    failed: items.describe("Sandboxes that cannot start or save, and tasks, runs and webhooks that failed lately."),
    month: used
      .extend({ containerMs, monthlyUsd: z.number().optional().describe("The owner's quota, if it has one.") })
      .describe("What it has used in this calendar month, in UTC."),
  })
  .meta({ id: "OwnerOverview" });
export type OwnerOverview = z.infer<typeof overview>;

export const overviewRoutes = {
  getOverview: {
    method: "GET",
    path: "/v1/overview",
    summary: "What runs, what failed and what it costs: for the admin token of every owner, and else of one's own",
    input: z.strictObject({
      owner: name.optional().describe("Only this owner."),
      cursor: paging.cursor,
      limit: z.int().min(1).max(limits.overviewOwners).default(limits.overviewOwners),
    }),
    output: page(overview),
  },
} as const satisfies Routes;
