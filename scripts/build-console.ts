import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { projectRoot } from "./local/paths.ts";
import { exclusively } from "./local/shell.ts";

const SOURCE = join(projectRoot, "src", "console");
const OUTPUT = join(projectRoot, "dist", "console");

/** Bundles the console and the API reference into the Worker's static assets. Returns the files that went in. */
export async function buildConsole(): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: SOURCE,
    entryPoints: {
      console: "main.tsx",
      reference: "reference/main.tsx",
      styles: "styles/index.css",
      icon: "icon.svg",
    },
    // Imported by each entry point instead, it would run after the chunks that they share.
    inject: ["./no-eval.ts"],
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
