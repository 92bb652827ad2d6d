import type { BaseServices } from "./base-services.ts";
import type { Machine } from "./machine/machine.ts";

/** What every feature of a sandbox may use. Each takes a `Pick` of it. */
export interface Services extends BaseServices {
  readonly machine: Machine;
}
