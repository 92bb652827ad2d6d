import { type BuildOptions, build, type Plugin } from "esbuild";
import manifest from "../../package.json" with { type: "json" };
import * as outline from "../../src/protocol/outline.ts";
import { projectRoot } from "../local/paths.ts";

// All else is bundled, so that someone who wants the client does not install the Worker's dependencies.
const SHARED = Object.keys(manifest.dependencies);

// Its `main` is UMD, whose imports no bundler follows.
const JSONC_PARSER = { "jsonc-parser": "jsonc-parser/lib/esm/main.js" };

const outlineAsValues: Plugin = {
  name: "outline-as-values",
  setup({ onLoad }) {
    const lines = Object.entries(outline).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
    onLoad({ filter: /protocol[\\/]outline\.ts$/ }, () => ({ contents: lines.join("\n") }));
  },
};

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
    // An ES module loads every built-in module that any command imports, before it runs one.
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    supported: { "dynamic-import": false },
    plugins: [outlineAsValues],
    alias: JSONC_PARSER,
    define: { "import.meta.url": "__fileUrl", "import.meta.dirname": "__dirname" },
    banner: { js: '"use strict";const __fileUrl = require("node:url").pathToFileURL(__filename).href;' },
  },
  // What a scaffolded deployment's package.json runs.
  scripts: {
    entryPoints: Object.fromEntries(
      ["start", "deploy", "assemble-image"].map((name) => [`scripts/${name}`, `scripts/${name}.ts`]),
    ),
    platform: "node",
    external: SHARED,
    alias: JSONC_PARSER,
    // Some dependencies are CommonJS, and call `require`.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
  },
} satisfies Record<string, BuildOptions>;

/** Returns the files that went into it. */
export async function bundle(options: BuildOptions, outdir: string): Promise<string[]> {
  const { metafile } = await build({
    format: "esm",
    ...options,
    absWorkingDir: projectRoot,
    outdir,
    bundle: true,
    target: "node20",
    keepNames: true,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}
