import { type BuildOptions, build } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import { projectRoot } from "../local/paths.ts";

// All else is bundled, so that someone who wants the client does not install the Worker's dependencies.
const SHARED = Object.keys(manifest.dependencies);

export const BUNDLES = {
  client: { entryPoints: { client: "src/client/index.ts" }, platform: "neutral", external: SHARED },
  worker: {
    entryPoints: { worker: "src/index.ts" },
    platform: "browser",
    conditions: ["workerd", "worker"],
    external: [...SHARED, "cloudflare:*", "node:*"],
  },
  cli: {
    entryPoints: { cli: "src/cli/main.ts" },
    platform: "node",
    // Its `main` is UMD, whose imports no bundler follows.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    // `ws` is CommonJS and calls `require`.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
  },
} satisfies Record<string, BuildOptions>;

/** Returns the files that went into it. */
export async function bundle(options: BuildOptions, outdir: string): Promise<string[]> {
  const { metafile } = await build({
    ...options,
    absWorkingDir: projectRoot,
    outdir,
    bundle: true,
    format: "esm",
    target: "node20",
    keepNames: true,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}
