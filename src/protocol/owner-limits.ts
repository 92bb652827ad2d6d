import * as z from "zod";
import { budget } from "./api/usage.ts";

const allowed = (what: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(`\`false\` forbids ${what}.`);

export const ownerLimits = z
  .strictObject({
    anyHost: allowed("`*` and whole top-level domains, such as `*.com`, in `egress.allow`"),
    publicPreviews: allowed("public previews"),
    agentPush: allowed("the setting `agentPush`"),
    budget: budget
      .optional()
      .describe("The largest budget of a sandbox or a task. One that leaves a unit out gets this one's."),
  })
  .describe("What nobody in the owner may exceed.");
export type OwnerLimits = z.output<typeof ownerLimits>;
