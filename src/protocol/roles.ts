import * as z from "zod";

/** From the weakest to the strongest. Each may do all that the one before it may. */
export const ROLES = ["viewer", "member", "admin"] as const;
export type Role = (typeof ROLES)[number];

export const role = z
  .enum(ROLES)
  .describe("A viewer reads. A member also runs tasks and sandboxes. An admin also manages the owner.");

/** Whether one who has the role `held`, or none, may do what needs the role `needed`. */
export function hasRole(held: Role | undefined, needed: Role): boolean {
  return held !== undefined && ROLES.indexOf(held) >= ROLES.indexOf(needed);
}
