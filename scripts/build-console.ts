import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { build, type Plugin } from "esbuild";
import { projectRoot } from "./local/paths.ts";
import { exclusively } from "./local/shell.ts";

const SOURCE = join(projectRoot, "src", "console");
const OUTPUT = join(projectRoot, "dist", "console");

/** Redoc would fetch its logo from its makers' host, and the reference calls no origin but its own. */
const redocLogoAsText: Plugin = {
  name: "redoc-logo-as-text",
  setup({ onLoad }) {
    const logo = `<svg xmlns="http://www.w3.org/2000/svg" width="44" height="14"><text y="11" font-size="11" font-family="sans-serif" fill="gray">Redocly</text></svg>`;
    onLoad({ filter: /redoc\.standalone\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replaceAll(
        /https:\/\/cdn\.redoc\.ly\/[\w/-]+\.svg/g,
        `data:image/svg+xml,${encodeURIComponent(logo)}`,
      ),
    }));
  },
};

/** Bundles the console and the API reference into the Worker's static assets. Returns the files that went in. */
export async function buildConsole(): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: SOURCE,
    entryPoints: {
      console: "main.tsx",
      colours: "diff/lines/colours.worker.ts",
      reference: "reference.ts",
      styles: "styles/index.css",
      icon: "icon.svg",
    },
    // Imported by each entry point instead, it would run after the chunks that they share.
    inject: ["./no-eval.ts"],
    plugins: [redocLogoAsText],
    loader: { ".svg": "copy" },
    tsconfig: join(projectRoot, "tsconfig.console.json"),
    outdir: OUTPUT,
    bundle: true,
    splitting: true,
    format: "esm",
    minify: true,
    write: false,
    metafile: true,
  });

  // A Paddock that runs from this checkout reloads when a file here is touched, so only what differs is.
  await exclusively("console", async () => {
    await mkdir(OUTPUT, { recursive: true });
    const stale = new Set((await readdir(OUTPUT)).map((name) => join(OUTPUT, name)));
    for (const { path, contents } of outputFiles) {
      stale.delete(path);
      if (!existsSync(path) || !(await readFile(path)).equals(contents)) await writeFile(path, contents);
    }
    for (const path of stale) await rm(path, { recursive: true });
  });
  return Object.keys(metafile.inputs).map((path) => relative(projectRoot, join(SOURCE, path)));
}
