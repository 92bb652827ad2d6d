import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { SetupError } from "../local/shell.ts";
import { imageConfig } from "../local/wrangler-config.ts";
import { Cloudflare } from "./cloudflare.ts";
import { chooseNpmRegistry } from "./npm-registry.ts";
import { choosePackageSources } from "./package-sources.ts";
import { chooseSecrets } from "./secrets.ts";

export interface Deployment {
  readonly url: string;
  readonly token: string;
  /** Where the user finds the token, which is never printed. */
  readonly tokenSource: string;
}

const configuration = z.object({
  r2_buckets: z.array(z.object({ bucket_name: z.string(), jurisdiction: z.string().optional() })),
  vars: z.record(z.string(), z.unknown()).default({}),
  containers: z.array(z.object({ images: z.record(z.string(), imageConfig) })).default([]),
});

/** Each step leaves alone what an earlier run did. */
export async function deploy(configFile: string, givenUrl: string | undefined): Promise<Deployment> {
  const config = configuration.safeParse(parse(await readFile(configFile, "utf8")));
  if (!config.success) throw new SetupError(`${configFile} will not do:\n${z.prettifyError(config.error)}`);
  const { r2_buckets: buckets, vars, containers } = config.data;
  const cloudflare = new Cloudflare(configFile);

  console.log("Checking your Cloudflare account");
  cloudflare.signIn();
  const deployedSecrets = cloudflare.secretNames();
  const { upload, ...access } = await chooseSecrets(join(dirname(configFile), ".deploy.vars"), deployedSecrets);
  const addedVars: Record<string, string> = {};
  if (!vars.PADDOCK_NPM_REGISTRY) {
    addedVars.PADDOCK_NPM_REGISTRY = await chooseNpmRegistry([...deployedSecrets, ...Object.keys(upload)]);
  }
  const image = containers[0]?.images.default;
  if (image && !(vars.PADDOCK_DEBIAN_SOURCES && vars.PADDOCK_CONDA_CHANNEL)) {
    const sources = Object.entries(await choosePackageSources(dirname(configFile), image));
    Object.assign(addedVars, Object.fromEntries(sources.filter(([name]) => !vars[name])));
  }

  for (const { bucket_name: name, jurisdiction } of buckets) {
    console.log(`Making sure of the bucket ${name}`);
    cloudflare.ensureBucket(name, jurisdiction);
  }

  console.log(`Deploying the Worker and its image. Secrets to set: ${Object.keys(upload).join(", ") || "none"}`);
  const targets = cloudflare.deploy(upload, addedVars);
  if (vars.PADDOCK_PREVIEW_DOMAIN === "localhost") {
    console.log("Previews need a domain of yours, and will not open until they have one. See docs/deployment.md.");
  }
  return { ...access, url: givenUrl ?? urlAmong(targets) };
}

function urlAmong(targets: string[]): string {
  const domain = targets.map((target) => /^(\S+) \(custom domain/.exec(target)?.[1]).find(Boolean);
  const url = domain ? `https://${domain}` : targets.find((target) => target.startsWith("https://"));
  if (url) return url;
  throw new SetupError("The Worker is deployed, but has no address of its own to check it at. Run again with --url.");
}
