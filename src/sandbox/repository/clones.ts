import { logError } from "../../objects/log.ts";
import type { Source } from "../../protocol/api/repository.ts";
import type { Submodule } from "../../protocol/daemon/repository.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { repositoryUrl } from "../../protocol/repository-url.ts";
import { plainText } from "../../protocol/untrusted-output.ts";
import type { CheckoutFields } from "./checkouts.ts";
import type { GitTool } from "./git-tool.ts";

interface CloneRequest extends Source {
  readonly path: string;
  readonly tool: GitTool;
  /** The folder holds an earlier clone. */
  readonly reuse: boolean;
  /** Whether the git token may be used for a repository of the same owner that `.gitmodules` names. */
  mayRead(url: string): Promise<boolean>;
}

interface Clone {
  readonly fields: CheckoutFields;
  /** Its commit is in the default branch's history. */
  readonly merged: boolean;
  readonly goModules: readonly string[] | undefined;
}

/** Makes clones, and knows which repositories those under way need the git token for. */
export class Clones {
  readonly #underWay = new Set<{ readonly url: string; readonly readable: Set<string> }>();

  remotes(): string[] {
    return [...this.#underWay].flatMap(({ url, readable }) => [url, ...readable]);
  }

  /** A clone that fails leaves nothing behind. */
  async make({ tool, path, url, ref, submodules, alsoRead, reuse, mayRead }: CloneRequest): Promise<Clone> {
    const grant = { url, readable: new Set(alsoRead) };
    // The folders whose `.gitmodules` is trusted. Another owner's repository is not, even where it names one of ours.
    const ownFolders = new Set<string>();
    const admit = async (submodule: Submodule): Promise<void> => {
      const other = repositoryUrl(submodule.url);
      if (!ownFolders.has(submodule.parent) || !haveSameOwner(url, other)) return;
      ownFolders.add(`${submodule.parent}/${submodule.path}`);
      if (other !== url && !grant.readable.has(other) && (await mayRead(other))) grant.readable.add(other);
    };
    this.#underWay.add(grant);
    try {
      const cloned = await tool.call("clone", { path, url, ref, submodules, reuse });
      const { submodules: found, merged, goModules, usesLfs, ...start } = cloned;
      // A commit that the repository has not taken in, such as a pull request's, may be a stranger's.
      if (merged || start.branch) ownFolders.add(path);
      const fetchRest = async (): Promise<{ failure?: string | undefined }> => {
        await fetchSubmodules(tool, found, admit);
        return usesLfs || found.length > 0 ? tool.call("fetchLfs", { path }) : {};
      };
      const { failure } = await fetchRest().catch(async (error: unknown) => {
        await tool.call("discard", { path }).catch((cause: unknown) => logError("discarding a clone failed", cause));
        throw error;
      });
      const lfsFailure = failure && plainText(failure);
      return { fields: { path, url, ref, ...start, lfsFailure, readable: [...grant.readable] }, merged, goModules };
    } finally {
      this.#underWay.delete(grant);
    }
  }
}

/** The owner is all of the path but the name, since on some hosts every path starts alike, as with `/scm/`. */
function haveSameOwner(one: string, other: string): boolean {
  const ownerOf = (url: string): string | undefined =>
    /^https:\/\/(.+\/.+)\/[^/]+$/.exec(url.startsWith("https://github.com/") ? url.toLowerCase() : url)?.[1];
  return ownerOf(one) !== undefined && ownerOf(one) === ownerOf(other);
}

export async function fetchSubmodules(
  tool: GitTool,
  first: readonly Submodule[],
  admit?: (submodule: Submodule) => Promise<void>,
): Promise<void> {
  const queue = [...first];
  for (const submodule of queue) {
    if (queue.length > limits.submodules) {
      const message = `The repository has more than ${limits.submodules} submodules. Give submodules: false.`;
      throw new PaddockError("limit_exceeded", message);
    }
    await admit?.(submodule);
    const nested = await tool.call("fetchSubmodule", submodule).catch((error: unknown) => {
      if (!(error instanceof PaddockError) || error.status >= 500) throw error;
      const way = "Name it in alsoRead if it is private, or give submodules: false.";
      throw new PaddockError(error.code, `The submodule ${submodule.path} was not fetched. ${way} ${error.message}`);
    });
    queue.push(...nested.slice(0, limits.submodules + 1));
  }
}
