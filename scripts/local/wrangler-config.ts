import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { npmRegistry } from "./npm.ts";
import { deploymentRoot } from "./paths.ts";

export const imageConfig = z.object({
  dockerfile: z.string(),
  build_context: z.string().optional(),
  build_vars: z.record(z.string(), z.string()).optional(),
});
export type ImageConfig = z.infer<typeof imageConfig>;

const container = z.looseObject({ images: z.record(z.string(), imageConfig) });

const wranglerConfig = z.looseObject({
  main: z.string(),
  build: z.object({ command: z.string() }).optional(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()),
  vars: z.record(z.string(), z.unknown()).default({}),
  assets: z.looseObject({ directory: z.string() }).optional(),
  durable_objects: z.object({ bindings: z.array(z.unknown()) }),
  migrations: z.array(z.unknown()),
  containers: z.tuple([container], container),
});
export type WranglerConfig = z.infer<typeof wranglerConfig>;

export async function readWranglerConfig(file = "wrangler.jsonc"): Promise<WranglerConfig> {
  return wranglerConfig.parse(parse(await readFile(join(deploymentRoot, file), "utf8")));
}

interface LocalConfigOptions {
  readonly folder: string;
  readonly config: WranglerConfig;
  readonly imageTags: Record<string, string>;
  /** Marks the images, and so the containers and snapshots that descend from them. */
  readonly label: string;
  readonly secrets: Record<string, string>;
  readonly port: number;
}

/** Writes the deployable configuration again, with the images already built, and returns its path. */
export async function writeLocalConfig(options: LocalConfigOptions): Promise<string> {
  const { folder, config, imageTags, label, secrets, port } = options;
  const images: Record<string, ImageConfig> = {};
  for (const [name, tag] of Object.entries(imageTags)) {
    const dockerfile = join(folder, "images", name, "Dockerfile");
    await mkdir(join(dockerfile, ".."), { recursive: true });
    await writeFile(dockerfile, `FROM ${tag}\nLABEL ${label}\n`);
    images[name] = { dockerfile };
  }
  const local = {
    ...config,
    build: undefined,
    main: resolve(deploymentRoot, config.main),
    assets: config.assets && { ...config.assets, directory: resolve(deploymentRoot, config.assets.directory) },
    containers: config.containers.map((each) => ({ ...each, images })),
    vars: {
      // Local sandboxes use the npm registry that this machine uses.
      PADDOCK_NPM_REGISTRY: await npmRegistry(),
      ...config.vars,
      PADDOCK_PREVIEW_DOMAIN: `localhost:${port}`,
      // wrangler tags the images anew at each start, which would look like an upgrade every time.
      PADDOCK_IMAGE_IDS: imageTags,
    },
  };
  const lines = Object.entries(secrets).map(([name, value]) => `${name}=\`${value}\`\n`);
  await writeFile(join(folder, ".dev.vars"), lines.join(""), { mode: 0o600 });
  const path = join(folder, "wrangler.json");
  await writeFile(path, JSON.stringify(local, null, 2));
  return path;
}
