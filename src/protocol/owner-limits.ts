import * as z from "zod";

const allowed = (what: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(`\`false\` forbids ${what}.`);

export const ownerLimits = z
  .strictObject({
    anyHost: allowed("`*` and whole top-level domains, such as `*.com`, in `egress.allow`"),
    publicPreviews: allowed("public previews"),
    agentPush: allowed("the setting `agentPush`"),
    budget: z
      .strictObject({ tokens: z.int().min(0) })
      .optional()
      .describe("The largest budget of a sandbox or a task."),
  })
  .describe("What nobody in the owner may exceed.");
export type OwnerLimits = z.output<typeof ownerLimits>;
