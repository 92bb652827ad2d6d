import * as z from "zod";
import { nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { taskStatus } from "../tasks/task.ts";
import { ruleName as webhookName } from "./egress.ts";

export const webhookEvent = z.enum(taskStatus.options.map((status) => `task.${status}` as const));
export type WebhookEvent = z.infer<typeof webhookEvent>;

const webhookInput = z.strictObject({
  name: webhookName,
  url: z
    .string()
    .trim()
    .max(limits.webhookUrlChars)
    .refine(
      (url) => /^https?:\/\/[^\s@?#/\\]+([/?][^\s#]*)?$/i.test(url) && URL.canParse(url),
      "must be an https URL with no user, password or fragment",
    ),
  events: z.array(webhookEvent).min(1).max(webhookEvent.options.length).optional().describe("By default, all."),
});
export type WebhookInput = z.output<typeof webhookInput>;

const webhook = z
  .object({
    ...webhookInput.shape,
    url: z.string().describe("A read-only token sees only its origin, as the rest may be a secret."),
    updatedAt: timestamp,
  })
  .meta({ id: "Webhook" });
export type Webhook = z.infer<typeof webhook>;

const webhookWithSecret = webhook.extend({
  secret: z.string().describe("Verifies signatures. It is shown only here."),
});
export type WebhookWithSecret = z.infer<typeof webhookWithSecret>;

const delivery = z
  .object({
    id: z.string().describe("The `webhook-id` header, which is the same in every attempt."),
    type: webhookEvent,
    task: z.string(),
    status: z.enum(["pending", "delivered", "failed"]),
    createdAt: timestamp,
    attempts: z.int(),
    lastAttemptAt: timestamp.optional(),
    nextAttemptAt: timestamp.optional().describe("Present while it is pending."),
    responseStatus: z.int().optional().describe("The receiver's HTTP status in the last attempt."),
    reason: z.string().optional().describe("Why it has not been delivered."),
  })
  .meta({ id: "WebhookDelivery" });
export type WebhookDelivery = z.infer<typeof delivery>;

const PATH = "/v1/webhooks/{name}";
const named = z.strictObject({ name: webhookName });

export const webhookRoutes = {
  putWebhook: {
    method: "PUT",
    path: PATH,
    summary: "Create or replace a webhook. Each call makes a new secret",
    idempotent: true,
    input: webhookInput,
    output: webhookWithSecret,
  },
  getWebhook: { method: "GET", path: PATH, summary: "Read a webhook", input: named, output: webhook },
  listWebhooks: {
    method: "GET",
    path: "/v1/webhooks",
    summary: "List webhooks",
    input: z.strictObject({}),
    output: page(webhook),
  },
  deleteWebhook: {
    method: "DELETE",
    path: PATH,
    summary: "Delete a webhook and its deliveries, pending ones included",
    input: named,
    output: nothing,
  },
  listWebhookDeliveries: {
    method: "GET",
    path: `${PATH}/deliveries`,
    summary: "List a webhook's deliveries and their results, newest first",
    input: named.extend(paging),
    output: page(delivery),
  },
} as const satisfies Routes;
