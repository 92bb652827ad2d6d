import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The checkout, or the installed package, that this program belongs to. */
export function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve("paddock-sandbox/package.json"));
}
