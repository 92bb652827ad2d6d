import * as z from "zod";
import { createdToken, DEFAULT_OWNER } from "./api/owners.ts";
import { name } from "./fields.ts";
import type { Routes } from "./route.ts";

// The console and the command line sign in alike. Each makes up a verifier and sends a browser to `START_PATH` with its
// hash. The browser comes back with a code, which is worth a token only together with the verifier. So no cookie is needed.

export const START_PATH = "/auth/start";
export const CALLBACK_PATH = "/auth/callback";
/** Carries the code: in the console's fragment, or in the query for the command line. */
export const CODE_PARAMETER = "sign-in";

export const signInStart = z.strictObject({
  owner: name.default(DEFAULT_OWNER),
  challenge: z.string().regex(/^[0-9a-f]{64}$/, "must be the SHA-256 of a verifier, in hex"),
  /** Where a command line listens on loopback. Without it the browser comes back to the console. */
  port: z.coerce.number().int().min(1024).max(65_535).optional(),
});
export type SignInStart = z.infer<typeof signInStart>;

/** The calls that need no token. */
export const signInRoutes = {
  getProvider: {
    method: "GET",
    path: "/auth",
    summary: "Which kind of identity provider the deployment has",
    input: z.strictObject({}),
    output: z.object({ provider: z.enum(["access", "oidc"]).nullable() }),
  },
  finishSignIn: {
    method: "POST",
    path: "/auth/token",
    summary: "Swap the code of a sign-in for a token",
    input: z.strictObject({
      code: z.string().max(8192),
      verifier: z.string().max(256),
      name: name.describe("Where the person has signed in."),
    }),
    output: createdToken,
  },
} as const satisfies Routes;
export type SignInFinish = z.infer<typeof signInRoutes.finishSignIn.input>;
