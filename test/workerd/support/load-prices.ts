import { PriceList } from "../../../src/usage/price-list.ts";

// Vitest refuses an import that a background job makes after its test file has ended.
await PriceList.load([]);
