import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheDir } from "./paths.ts";

/** The Worker's variables for the built-in rules `debian` and `conda`. */
export interface PackageSources {
  readonly PADDOCK_DEBIAN_SOURCES: string;
  readonly PADDOCK_CONDA_CHANNEL: string;
}

/** Takes the place of the real ones where nothing may leave the machine. */
export const UNREACHABLE_SOURCES: PackageSources = {
  PADDOCK_DEBIAN_SOURCES: "http://debian.test/",
  PADDOCK_CONDA_CHANNEL: "https://conda.test/",
};

type Docker = (...args: string[]) => Promise<string>;

/** Asks apt and micromamba, each in an image that has it, where they would fetch packages. */
export async function askPackageSources(
  docker: Docker,
  images: { apt: string; micromamba: string },
): Promise<PackageSources> {
  const ask = (image: string, program: string, ...args: string[]): Promise<string> =>
    docker("run", "--rm", "--network=none", `--entrypoint=${program}`, image, ...args);
  const [targets, alias] = await Promise.all([
    ask(images.apt, "apt-get", "indextargets", "--no-release-info", "--format=$(REPO_URI)"),
    ask(images.micromamba, "micromamba", "config", "list", "channel_alias", "--no-rc", "--no-env", "--all"),
  ]);
  return {
    PADDOCK_DEBIAN_SOURCES: [...new Set(targets.split("\n"))].join(" "),
    PADDOCK_CONDA_CHANNEL: `${/^channel_alias: (\S+)/m.exec(alias)?.[1]}/conda-forge/`,
  };
}

/** Of a local image, whose tag changes with its contents. So the answer is kept, and a start does not wait for it. */
export async function packageSourcesOf(docker: Docker, tag: string): Promise<PackageSources> {
  const file = join(cacheDir, "package-sources", `${tag.replace(":", "-")}.json`);
  if (!existsSync(file)) {
    const sources = await askPackageSources(docker, { apt: tag, micromamba: tag });
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, JSON.stringify(sources));
  }
  return JSON.parse(await readFile(file, "utf8"));
}
