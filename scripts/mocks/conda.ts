import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { packageSourcesOf } from "../local/package-sources.ts";
import { run } from "../local/shell.ts";
import { dockerAt, type Images, type PackageMirror } from "./debian.ts";
import { cachedFolder, sendFile } from "./package-cache.ts";
import { startUpstream } from "./upstream.ts";

interface CondaPackage {
  readonly fn: string;
  readonly subdir: string;
  readonly url: string;
}

/**
 * A conda-forge on loopback. Each of `environments` is a list of specs that must install together, such as
 * `["postgresql=17", "redis-server"]`. This machine's micromamba fetches them once.
 */
export async function startCondaMirror(images: Images, ...environments: string[][]): Promise<PackageMirror> {
  const { PADDOCK_CONDA_CHANNEL } = await packageSourcesOf(dockerAt(images), String(images.imageTags.default));
  const packages = new Map<string, { record: CondaPackage; file: string }>();
  for (const specs of environments) {
    const folder = await cachedFolder("conda", specs, (cache) => download(cache, specs));
    const records: CondaPackage[] = JSON.parse(await readFile(join(folder, "records.json"), "utf8"));
    for (const record of records) packages.set(record.fn, { record, file: cachedFile(folder, record) });
  }

  const upstream = await startUpstream(({ url }, response) => {
    const [, subdir] = /\/([^/]+)\/repodata\.json\.zst$/.exec(url) ?? [];
    if (!subdir) return sendFile(response, packages.get(decodeURIComponent(basename(url)))?.file);
    const listed = (ending: string): object =>
      Object.fromEntries(
        [...packages].flatMap(([name, { record }]) =>
          record.subdir === subdir && name.endsWith(ending) ? [[name, record]] : [],
        ),
      );
    const index = { info: { subdir }, packages: listed(".tar.bz2"), "packages.conda": listed(".conda") };
    response.end(zstdCompressSync(JSON.stringify(index)));
  });
  const hosts = [new URL(PADDOCK_CONDA_CHANNEL).hostname];
  return { ...upstream, rule: { name: "conda", hosts, methods: ["GET", "HEAD"], upstream: upstream.url } };
}

function cachedFile(folder: string, { url }: CondaPackage): string {
  return join(folder, "pkgs", decodeURIComponent(url).replace("://", "/"));
}

async function download(folder: string, specs: string[]): Promise<void> {
  const create = ["micromamba", "create", "--yes", "--json", "--download-only", "--name=mirror"];
  const channel = ["--override-channels", "--channel=conda-forge"];
  const env = { MAMBA_ROOT_PREFIX: folder, CONDA_PKGS_DIRS: join(folder, "pkgs") };
  const records: CondaPackage[] = JSON.parse(await run([...create, ...channel, ...specs], env)).actions.LINK;
  // micromamba also unpacks each, which takes several times the room.
  for (const record of records)
    await rm(cachedFile(folder, record).replace(/\.(conda|tar\.bz2)$/, ""), { recursive: true, force: true });
  await writeFile(join(folder, "records.json"), JSON.stringify(records));
}
