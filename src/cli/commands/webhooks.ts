import type { Command } from "commander";
import { type Webhook, type WebhookDelivery, webhookEvent, webhookRoutes } from "../../protocol/api/webhooks.ts";
import { validate } from "../../protocol/validate.ts";
import type { Cli } from "../cli.ts";
import { asCount, asWords } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<Webhook> = {
  NAME: ({ name }) => name,
  EVENTS: ({ events }) => events?.join(", ") ?? "all",
  URL: ({ url }) => url,
};

const DELIVERY_COLUMNS: Columns<WebhookDelivery> = {
  WHEN: ({ createdAt }) => relativeTime(createdAt),
  EVENT: ({ type }) => type,
  TASK: ({ task }) => task,
  STATUS: ({ status }) => status,
  ATTEMPTS: ({ attempts }) => attempts,
  NEXT: ({ nextAttemptAt }) => relativeTime(nextAttemptAt),
  RESULT: ({ reason, responseStatus }) => reason ?? responseStatus,
};

export function addWebhooks(program: Command, cli: Cli): void {
  const webhooks = program.command("webhooks").description("list or set the URLs that are told how tasks go");

  webhooks
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list webhooks")
    .action(async () => {
      const { items } = await cli.paddock.listWebhooks();
      await cli.result({ items }, table(items, COLUMNS, "No webhooks. `paddock webhooks set` makes one."));
    });

  webhooks
    .command("set")
    .description("create or replace a webhook, and print its new secret")
    .argument("<name>")
    .argument("<url>")
    .option("--events <events>", `only these, of ${webhookEvent.options.join(", ")}`, asWords)
    .action(async (name: string, url: string, { events }: { events?: string[] }) => {
      const webhook = await cli.paddock.putWebhook(validate(webhookRoutes.putWebhook.input, { name, url, events }));
      await cli.result(webhook, webhook.secret);
      screen.say("The receiver verifies signatures with this secret. It is shown only now.");
    });

  webhooks
    .command("deliveries")
    .description("list what a webhook was sent, and how that went")
    .argument("<name>")
    .option("-n, --last <count>", "how many to show", asCount, 20)
    .action(async (name: string, { last }: { last: number }) => {
      const { items, cursor } = await cli.paddock.listWebhookDeliveries({ name, limit: last });
      await cli.result({ items }, table(items, DELIVERY_COLUMNS, "No deliveries."));
      if (cursor) screen.warn(`There are more than these ${last}. --last shows them.`);
    });

  webhooks
    .command("rm")
    .description("delete a webhook, and what it has not been sent yet")
    .argument("<name>")
    .action(async (name: string) => {
      await cli.paddock.deleteWebhook({ name });
      screen.say(`Deleted ${name}.`);
      await cli.result({ deleted: [name] });
    });
}
