import * as z from "zod";
import { nothing, timestamp } from "../fields.ts";
import { gitIdentity } from "../git-fields.ts";
import type { Routes } from "../route.ts";

const signingKey = z
  .object({
    publicKey: z.string().describe("In OpenSSH's form, as a git host and an allowed signers file take it."),
    committer: z.object({ name: z.string(), email: z.string() }),
    createdAt: timestamp,
  })
  .meta({ id: "SigningKey" });
export type SigningKey = z.infer<typeof signingKey>;

export const signingKeyRoutes = {
  createSigningKey: {
    method: "POST",
    path: "/v1/signing-key",
    summary: "Make the key that signs the owner's commits from now on. A key that exists already is kept",
    input: z.strictObject({
      committer: gitIdentity
        .optional()
        .describe("Of signed commits. A git host looks for the key in the account that has this address."),
    }),
    output: signingKey,
  },
  getSigningKey: {
    method: "GET",
    path: "/v1/signing-key",
    summary: "The public half of the owner's signing key",
    input: z.strictObject({}),
    output: signingKey,
  },
  deleteSigningKey: {
    method: "DELETE",
    path: "/v1/signing-key",
    summary: "Destroy the signing key, so that commits are no longer signed",
    input: z.strictObject({}),
    output: nothing,
  },
} as const satisfies Routes;
