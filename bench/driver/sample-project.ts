import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import cacache from "cacache";
import { projectRoot } from "../../scripts/local/paths.ts";
import { run } from "../../scripts/local/shell.ts";
import type { NpmRegistry } from "../../scripts/mocks/npm-registry.ts";

interface Locked {
  readonly name?: string;
  readonly version: string;
  readonly integrity?: string;
}

/** The real project is Paddock itself. This returns its files, and publishes its packages from npm's own cache. */
export async function sampleProject(registry: NpmRegistry): Promise<Record<string, string | Buffer>> {
  const read = (path: string): Promise<Buffer> => readFile(join(projectRoot, path));
  const cache = join(await run(["npm", "config", "get", "cache"]), "_cacache");
  const locked: Record<string, Locked> = JSON.parse(String(await read("package-lock.json"))).packages;
  for (const [path, { name = path.replace(/.*node_modules\//, ""), version, integrity }] of Object.entries(locked)) {
    if (integrity && existsSync(join(projectRoot, path)))
      registry.add({ name, version }, Buffer.from(await cacache.get.byDigest(cache, integrity)));
  }

  // Its scripts would need the binaries for Linux, which another system's cache lacks.
  const files: Record<string, string | Buffer> = { ".npmrc": "ignore-scripts=true\n" };
  // The image is a project of its own, whose packages the registry does not have.
  const paths = await run(["git", "-C", projectRoot, "ls-files", "--", ":!image"]);
  for (const path of paths.split("\n")) files[path] = await read(path);
  return files;
}
