import { checkDestination } from "../policy/destinations.ts";
import type { Webhook, webhookRoutes } from "../protocol/api/webhooks.ts";
import { webhooksOf } from "../webhooks/webhooks.ts";
import type { Principal } from "./authority.ts";
import type { Operations } from "./operation.ts";

export const webhookOperations: Operations<typeof webhookRoutes> = {
  putWebhook: {
    scope: "owner",
    role: "admin",
    trail: ({ name, url }) => `Set webhook ${name} to ${new URL(url).origin}`,
    handle({ env, principal }, input) {
      checkDestination("url", input.url, principal.admin);
      return webhooksOf(env, principal.owner).receivers.put(input);
    },
  },
  getWebhook: {
    scope: "owner",
    role: "viewer",
    handle: async ({ env, principal }, { name }) =>
      shownTo(principal, await webhooksOf(env, principal.owner).receivers.get(name)),
  },
  listWebhooks: {
    scope: "owner",
    role: "viewer",
    async handle({ env, principal }) {
      const webhooks = await webhooksOf(env, principal.owner).receivers.list();
      return { items: webhooks.map((webhook) => shownTo(principal, webhook)) };
    },
  },
  deleteWebhook: {
    scope: "owner",
    role: "admin",
    trail: ({ name }) => `Delete webhook ${name}`,
    handle: ({ env, principal }, { name }) => webhooksOf(env, principal.owner).receivers.remove(name),
  },
  listWebhookDeliveries: {
    scope: "owner",
    role: "viewer",
    async handle({ env, principal }, { name, ...paging }) {
      const { receivers, deliveries } = webhooksOf(env, principal.owner);
      await receivers.get(name);
      return deliveries.list(name, paging);
    },
  },
};

/** Many services take whoever knows a webhook's URL to be its sender. */
function shownTo({ role }: Principal, webhook: Webhook): Webhook {
  return role === "viewer" ? { ...webhook, url: new URL(webhook.url).origin } : webhook;
}
