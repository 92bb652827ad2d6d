import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { docker } from "../local/docker.ts";
import { askPackageSources, type PackageSources } from "../local/package-sources.ts";
import { SetupError } from "../local/shell.ts";
import type { ImageConfig } from "../local/wrangler-config.ts";

/** Where the image's apt and micromamba will look. The image is not built yet, so the two that it takes them from are asked. */
export async function choosePackageSources(folder: string, image: ImageConfig): Promise<PackageSources> {
  const dockerfile = await readFile(resolve(folder, image.dockerfile), "utf8");
  function argument(name: string): string {
    const value = image.build_vars?.[name] ?? new RegExp(`^ARG ${name}=(\\S+)`, "m").exec(dockerfile)?.[1];
    if (value) return value;
    const advice = "Set PADDOCK_DEBIAN_SOURCES and PADDOCK_CONDA_CHANNEL in the `vars` of your Wrangler configuration.";
    throw new SetupError(`${image.dockerfile} has no ARG ${name}. ${advice}`);
  }
  const images = { apt: argument("BASE_IMAGE"), micromamba: argument("MICROMAMBA_IMAGE") };
  for (const each of Object.values(images)) await docker(["pull", each]);
  return askPackageSources((...args) => docker(args), images);
}
