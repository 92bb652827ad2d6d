import { describeUnpriced, type Used } from "../../protocol/cost.ts";
import { screen } from "./screen.ts";

export function warnOfUnpriced({ unpricedTokens }: Used): void {
  if (unpricedTokens) screen.warn(`${describeUnpriced(unpricedTokens)} To set a price: paddock prices set <model>`);
}
