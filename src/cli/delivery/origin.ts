import { git, headOf, type PlaceInRepository, placeInRepository, tryGit } from "../folder/git.ts";
import { misuse } from "../input/misuse.ts";

/** A folder's repository, and what its remote `origin` has. */
export class Origin {
  readonly place: PlaceInRepository;
  /** What to ask for the branches that a push would meet. */
  readonly #remote: string;

  private constructor(place: PlaceInRepository, remote: string) {
    this.place = place;
    this.#remote = remote;
  }

  static async of(folder: string): Promise<Origin> {
    const place = await placeInRepository(folder);
    if (!place || !(await git(folder, ["remote"])).split("\n").includes("origin")) {
      throw misuse(`${folder} has no git remote "origin" to push to.`);
    }
    const fetchUrl = await git(folder, ["remote", "get-url", "origin"]);
    const pushUrl = await git(folder, ["remote", "get-url", "--push", "origin"]);
    return new Origin(place, pushUrl === fetchUrl ? "origin" : pushUrl);
  }

  /** Its branches now, and the commit of each. */
  async branches(): Promise<Map<string, string>> {
    const lines = await git(this.place.top, ["ls-remote", "--heads", this.#remote]);
    const matches = lines.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
    return new Map([...matches].map(([, commit = "", branch = ""]) => [branch, commit]));
  }

  /** Fetches a branch's commits, unless they are here already. It changes no ref. */
  async fetch(branch: string, commit: string): Promise<void> {
    if ((await tryGit(this.place.top, ["cat-file", "-e", commit])).exitCode === 0) return;
    const quietly = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
    await git(this.place.top, ["fetch", ...quietly, this.#remote, `refs/heads/${branch}`]);
  }

  /**
   * The commit for a new branch to build on, and how many of the user's commits that leaves out. Unless they agree to
   * publish those, it is the latest commit in the history of HEAD that `origin` has already.
   */
  async startingCommit(
    branches: Map<string, string>,
    includeUnpushed: boolean | undefined,
  ): Promise<{ commit: string; leftOut: number }> {
    const { top } = this.place;
    const head = await headOf(top);
    if (!head) throw misuse(`${top} has no commit yet for a branch to build on. Commit first.`);
    if (includeUnpushed) return { commit: head, leftOut: 0 };

    const list = ["rev-list", "--first-parent", "--parents", "--ignore-missing", head, "--stdin"];
    const input = [...branches.values()].map((commit) => `^${commit}\n`).join("");
    const output = await git(top, [...list, "--not", "--remotes=origin"], { input });
    const unpushed = output.split("\n").filter(Boolean);
    const commit = unpushed.length === 0 ? head : unpushed.at(-1)?.split(" ")[1];
    if (commit) return { commit, leftOut: unpushed.length };
    throw misuse(
      "origin has none of your commits, so a push would publish them all. To agree, add --include-unpushed.",
    );
  }
}
