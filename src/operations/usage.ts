import type { usageRoutes } from "../protocol/api/usage.ts";
import { PaddockError } from "../protocol/errors.ts";
import { PriceList } from "../usage/price-list.ts";
import { usageOf } from "../usage/usage.ts";
import type { Context, Operations } from "./operation.ts";
import { withFields } from "./trail-lines.ts";

export const usageOperations: Operations<typeof usageRoutes> = {
  getUsage: {
    scope: "owner",
    role: "viewer",
    handle: ({ env, principal }, query) => usageOf(env, principal.owner).account.report(query),
  },
  listPrices: {
    scope: "owner",
    role: "viewer",
    async handle({ env, principal }) {
      const prices = await usageOf(env, principal.owner).prices.list();
      return { items: prices.map((price) => ({ ...price, source: "owner" as const })) };
    },
  },
  getPrice: {
    scope: "owner",
    role: "viewer",
    async handle({ env, principal }, { model }) {
      const price = (await PriceList.load(await usageOf(env, principal.owner).prices.list())).rates(model);
      if (price) return price;
      throw new PaddockError("not_found", `There is no price for ${JSON.stringify(model)}. An admin can set one.`);
    },
  },
  putPrice: {
    scope: "owner",
    role: "admin",
    trail: ({ model, ...rates }) => withFields(`Set the price of ${model}`, rates),
    async handle(context, price) {
      await requireSayOverPrices(context);
      await usageOf(context.env, context.principal.owner).prices.put(price);
      return { ...price, source: "owner" };
    },
  },
  deletePrice: {
    scope: "owner",
    role: "admin",
    trail: ({ model }) => `Delete the price of ${model}`,
    async handle(context, { model }) {
      await requireSayOverPrices(context);
      await usageOf(context.env, context.principal.owner).prices.delete(model);
    },
  },
};

/** Whoever sets the prices could make `monthlyUsd` last for ever. */
async function requireSayOverPrices({ env, principal }: Context): Promise<void> {
  if (principal.admin || !(await usageOf(env, principal.owner).account.terms()).hasMonthlyUsd) return;
  throw new PaddockError("forbidden", "This owner has a monthlyUsd, so only the admin token may change its prices.");
}
