import type { SandboxClient } from "../../client/client.ts";
import { type ErrorCode, PaddockError } from "../../protocol/errors.ts";
import type { Base, CatchUp, Lineage } from "../machine/state.ts";

const NO_PULL_REQUESTS: readonly (ErrorCode | undefined)[] = [
  "unsupported",
  "credential_refused",
  "repository_not_found",
  "egress_denied",
  "forbidden",
];

/** A repository's remote branches, as a clean fork sees them. The agent's own sandbox could lie about any of it. */
export class RemoteBranches {
  readonly #fork: SandboxClient;
  readonly #base: Base;
  readonly #branch: string;

  constructor(fork: SandboxClient, base: Base, branch: string) {
    this.#fork = fork;
    this.#base = base;
    this.#branch = branch;
  }

  /** The tip of the task's branch, or null if the host has no such branch. */
  tip(): Promise<string | null> {
    return this.#fetch(this.#branch);
  }

  /** The first of `commits` that is in the history of `tip`. */
  async landed(commits: readonly string[], tip: string): Promise<string | undefined> {
    if (commits.length === 0) return undefined;
    const history = await this.#git(["rev-list", "--max-count=10000", tip]);
    return commits.find((commit) => history?.includes(commit));
  }

  /** What must be taken in if the branch is no longer where the work left it. */
  async branchCatchUp(
    { base, parents }: Lineage,
    tip: string | null,
    wasDelivered: boolean,
  ): Promise<CatchUp | undefined> {
    const [head, ...merged] = parents;
    if (tip === null || tip === head) return undefined;
    let newBase = wasDelivered ? base : tip;
    // Whoever pushed may have merged the base branch, whose changes are not the task's.
    const baseTip = wasDelivered && merged.length === 0 ? await this.#baseTip() : null;
    if (baseTip) newBase = (await this.#git(["merge-base", tip, baseTip])) ?? base;
    return { of: "branch", from: head, to: tip, lineage: { base: newBase, parents: [tip, ...merged] } };
  }

  /** What must be taken in if `commit` could not be merged into the base branch. */
  async baseCatchUp({ parents: [head] }: Lineage, commit: string, hasBranch: boolean): Promise<CatchUp | undefined> {
    const to = (await this.#baseTip()) ?? (await this.#pullRequestBaseTip());
    const from = to && (await this.#git(["merge-base", commit, to]));
    if (!to || !from || from === to) return undefined;
    const merges = (await this.#git(["merge-tree", "--write-tree", "--no-messages", commit, to])) !== undefined;
    return merges ? undefined : { of: "base", from, to, lineage: { base: to, parents: hasBranch ? [head, to] : [to] } };
  }

  async #baseTip(): Promise<string | null> {
    const { branch } = this.#base;
    return branch && branch !== this.#branch ? this.#fetch(branch) : null;
  }

  /** For a task that started from the branch that it pushes to, which may be a pull request's. */
  async #pullRequestBaseTip(): Promise<string | null> {
    if (this.#base.branch !== this.#branch) return null;
    const open = await this.#fork
      .listPullRequests({ path: this.#base.path, branch: this.#branch })
      .catch((error: unknown) => {
        // A push needs neither GitHub nor a token that may read pull requests.
        if (NO_PULL_REQUESTS.includes(PaddockError.from(error)?.code)) return undefined;
        throw error;
      });
    const base = open?.items[0]?.base;
    return base ? this.#fetch(base) : null;
  }

  async #fetch(branch: string): Promise<string | null> {
    return (await this.#fork.gitFetch({ path: this.#base.path, branch })).commit;
  }

  /** What git printed, or undefined where it says no with the exit code 1. */
  async #git(args: string[]): Promise<string | undefined> {
    const { exitCode, stdout, stderr } = await this.#fork.exec({ argv: ["git", ...args], cwd: this.#base.path });
    if (exitCode === 0 || exitCode === 1) return exitCode === 0 ? stdout.trim() : undefined;
    throw new PaddockError("git_failed", `git ${args[0]} failed: ${stderr.slice(-1000)}`);
  }
}
