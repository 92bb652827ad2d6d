import * as z from "zod";
import { byteLength } from "../fields.ts";
import { limits } from "../limits/index.ts";

/** The agent chooses it, and a client may save a file under it, so it can name nothing outside a folder on any system. */
export const artifactPath = z
  .string()
  .refine(
    (path) =>
      byteLength(path) <= limits.artifactPathBytes &&
      !/[\p{Cc}\p{Cf}\\]/u.test(path) &&
      path.split("/").every((name) => !["", ".", ".."].includes(name) && name.toLowerCase() !== ".git"),
    "is not the path of an artifact",
  )
  .describe("Relative to /artifacts.");

const artifact = z.object({ path: artifactPath, size: z.int().min(0) }).meta({ id: "Artifact" });
export type Artifact = z.infer<typeof artifact>;

export const artifactList = z.object({
  items: z.array(artifact),
  leftOut: z.string().optional().describe("Present if some files were not kept: which, and why."),
});
export type ArtifactList = z.infer<typeof artifactList>;

const IMAGE_TYPES = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
]);

/** Only of images that can hold no script, and so not of SVG. */
export function imageTypeOf(path: string): string | undefined {
  return IMAGE_TYPES.get(path.slice(path.lastIndexOf(".") + 1).toLowerCase());
}
