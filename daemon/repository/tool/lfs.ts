import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { Git } from "./git.ts";

/** Whether the checked-out commit keeps any file in Git LFS. */
export async function usesLfs(git: Git): Promise<boolean> {
  return (await git.attempt(["grep", "--quiet", "--cached", "filter=lfs", "--", ":(glob)**/.gitattributes"])).ok;
}

/** Puts each file's content in place of its pointer, in a clone and its submodules. */
export async function fetchLfs({ path }: ToolRequests["fetchLfs"]): Promise<ToolReply<"fetchLfs">> {
  const top = new Git(path);
  const inner = await top.list(["submodule", "--quiet", "foreach", "--recursive", 'printf "%s\\0" "$PWD"']);
  let failure: string | undefined;
  for (const git of [top, ...inner.map((folder) => new Git(folder))]) {
    if (!(await usesLfs(git))) continue;
    const { ok, stderr } = await git.attempt(["lfs", "pull"]);
    if (!ok) failure ??= stderr.slice(0, limits.installOutputBytes);
  }
  return { failure };
}
