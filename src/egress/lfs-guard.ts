import * as z from "zod";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { statedLength } from "./counting.ts";

const download = z.object({
  operation: z.literal("download"),
  objects: z.array(z.object({ oid: z.hash("sha256"), size: z.int().min(0) })),
  ref: z.object({ name: z.string().max(limits.gitNameChars).optional() }).nullish(),
});

/**
 * The body of a Git LFS batch request, if it only downloads: the reply to an upload holds a credential that can write.
 * It is written anew, so that the host cannot read it otherwise than we did.
 */
export async function lfsDownloadBatch(request: Request): Promise<ReadableStream | null> {
  const isSmall = (statedLength(request) ?? Number.POSITIVE_INFINITY) <= limits.lfsBatchBytes;
  const batch = download.safeParse(isSmall ? await request.json().catch(() => null) : null);
  if (batch.success) return Response.json(batch.data).body;
  const way = "Apply the diff in a clone that has LFS, and push from there.";
  throw new PaddockError("egress_denied", `This sandbox may only download from Git LFS. ${way}`);
}
