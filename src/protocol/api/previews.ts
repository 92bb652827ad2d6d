import * as z from "zod";
import { DAEMON_PORT } from "../daemon/control.ts";
import { id, nothing, page, paging, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";

/** The two places where a visitor may put a private preview's token. */
export const PREVIEW_TOKEN_PARAMETER = "paddock_token";
export const PREVIEW_TOKEN_HEADER = "paddock-preview-token";

export const previewPort = z
  .int()
  .min(1)
  .max(65_535)
  .refine((port) => port !== DAEMON_PORT, "is the daemon's own, and can never be previewed. Serve on another");

const creation = z.strictObject({
  port: previewPort,
  public: z.boolean().default(false).describe("Lets in anyone who knows the hostname, while the sandbox is awake."),
  expiresInMs: z
    .int()
    .min(1)
    .max(limits.previewMs)
    .default(limits.defaultPreviewMs)
    .describe("It ends sooner if the token that made it does."),
});
export type PreviewCreation = z.output<typeof creation>;

const preview = z
  .object({
    id,
    port: z.int(),
    public: z.boolean(),
    url: z.string().describe("The link to open. It holds the token, if there is one."),
    token: z.string().optional().describe("Of a private preview. A read-only caller is not shown it."),
    createdAt: timestamp,
    expiresAt: timestamp,
  })
  .meta({ id: "Preview" });
export type Preview = z.infer<typeof preview>;

export const previewRoutes = {
  createPreview: {
    method: "POST",
    path: "/previews",
    summary: "Give a port a hostname of its own",
    status: 201,
    idempotent: true,
    input: creation,
    output: preview,
  },
  listPreviews: {
    method: "GET",
    path: "/previews",
    summary: "The previews that have not expired",
    input: z.strictObject(paging),
    output: page(preview),
  },
  revokePreview: {
    method: "DELETE",
    path: "/previews/{id}",
    summary: "End a preview, and every connection to it",
    input: z.strictObject({ id }),
    output: nothing,
  },
} as const satisfies Routes;
