import * as z from "zod";
import { name, paging } from "../fields.ts";
import type { Routes } from "../route.ts";

const report = z
  .object({
    rotating: z.boolean().describe("Whether `PADDOCK_NEXT_SECRET_KEY` is set, and differs from `PADDOCK_SECRET_KEY`."),
    newest: z.int().describe("How many stored secrets open with the newest key."),
    old: z.int().describe("How many still need the old key. It can go once this is 0 on every page."),
    unreadable: z
      .array(z.object({ owner: name.optional(), what: z.string() }))
      .describe("Those that neither key opens. They are kept, and open again once their own key is back."),
    cursor: z.string().optional().describe("Present if there are more owners to go through."),
  })
  .meta({ id: "SecretKeyReport" });
export type SecretKeyReport = z.infer<typeof report>;

export const secretKeyRoutes = {
  checkSecretKey: {
    method: "GET",
    path: "/v1/secret-key",
    summary: "Count which key each stored secret needs, for a page of owners",
    input: z.strictObject(paging),
    output: report,
  },
  rotateSecretKey: {
    method: "POST",
    path: "/v1/secret-key/rotate",
    summary: "Encrypt the stored secrets of a page of owners with PADDOCK_NEXT_SECRET_KEY. It is safe to repeat",
    input: z.strictObject(paging),
    output: report,
  },
} as const satisfies Routes;
