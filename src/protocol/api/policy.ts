import * as z from "zod";
import { atMostBytes } from "../fields.ts";
import { limits } from "../limits/index.ts";
import { ownerLimits } from "../owner-limits.ts";
import type { Routes } from "../route.ts";
import { sandboxSettings } from "./sandboxes.ts";

const defaults = sandboxSettings.partial();
export type Defaults = z.output<typeof defaults>;

const repoPattern = z
  .string()
  .max(limits.egressPatternChars)
  .regex(/^(https:\/\/)?[\w*][\w.~+*/-]*$/, "must be a pattern such as acme/site, acme/* or gitlab.com/acme/*")
  .regex(/[/*]/, "must name an owner too, as in acme/site");

const policy = z
  .strictObject({
    defaults: defaults.optional().describe("For each new sandbox and task. The caller's own settings go on top."),
    repos: z
      .record(repoPattern, defaults)
      .refine(
        (repos) => Object.keys(repos).length <= limits.policyRepos,
        `may have at most ${limits.policyRepos} entries`,
      )
      .optional()
      .describe("More defaults, for the repositories that match a pattern such as `acme/*`."),
    limits: ownerLimits.optional(),
  })
  .check(atMostBytes(limits.policyBytes, JSON.stringify));
export type OwnerPolicy = z.output<typeof policy>;

const stored = z.object(policy.shape).meta({ id: "Policy" });

export const policyRoutes = {
  getPolicy: {
    method: "GET",
    path: "/v1/policy",
    summary: "Read the owner's defaults and limits",
    input: z.strictObject({}),
    output: stored,
  },
  putPolicy: {
    method: "PUT",
    path: "/v1/policy",
    summary: "Replace the owner's defaults and limits. The limits reach its sandboxes and tasks at once",
    input: policy,
    output: stored,
  },
} as const satisfies Routes;
