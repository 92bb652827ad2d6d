import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Submodule } from "../../../src/protocol/daemon/repository.ts";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { repositoryUrlIfAny } from "../../../src/protocol/repository-url.ts";
import { Git } from "./git.ts";
import { gitlinks } from "./gitlinks.ts";
import { exchange, reach, remoteFailure } from "./remote.ts";

/** Those that the checked-out commit has, one level deep. `url` is what relative URLs start from. */
export async function submodulesOf(git: Git, url: string): Promise<Submodule[]> {
  if (!existsSync(join(git.folder, ".gitmodules")) || !(await git.commitOf("HEAD"))) return [];
  const entries = await git.list(["config", "--null", "--file=.gitmodules", "--list"]);
  const settings = new Map(entries.map((entry) => entry.split("\n", 2) as [string, string]));
  const linked = await gitlinks(git, "HEAD");
  return [...settings].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    if (name === undefined || !linked.has(path) || settings.get(`submodule.${name}.update`) === "none") return [];
    const written = settings.get(`submodule.${name}.url`) ?? "";
    const resolved = repositoryUrlIfAny(
      /^\.\.?\//.test(written) ? (URL.parse(written, `${url}/`)?.href ?? "") : written,
    );
    if (resolved) return [{ parent: git.folder, path, name, url: resolved }];
    throw new PaddockError(
      "unsupported",
      `The URL of the submodule ${path} cannot be fetched over https, or holds a token. Correct .gitmodules, or give submodules: false.`,
    );
  });
}

export async function fetchSubmodule({ parent, path, name, url }: Submodule): Promise<Submodule[]> {
  const git = new Git(parent);
  // In place of `git submodule init`, which would keep an ssh URL, and ssh does not leave the sandbox.
  await git.run(["config", `submodule.${name}.url`, (await reach(git, url)).address]);
  const updated = await exchange(git, url, ["submodule", "--quiet", "update", "--checkout", "--", `:(literal)${path}`]);
  if (!updated.ok) throw remoteFailure(url, updated);
  return submodulesOf(new Git(join(parent, path)), url);
}
