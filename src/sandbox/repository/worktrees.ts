import { Stored } from "../../objects/stored.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Services } from "../services.ts";
import { type CheckoutEntry, type Checkouts, entryOf, WORKTREES, worktreeAround } from "./checkouts.ts";
import { fetchSubmodules } from "./clones.ts";
import { GitTool } from "./git-tool.ts";
import type { Installs } from "./installs.ts";

/** For each worktree's folder, the checkout that it was made from. It outlives a worktree that is lost. */
interface Origins {
  readonly format: 1;
  readonly origins: Readonly<Record<string, string>>;
}

type Needs = Pick<Services, "database" | "checkpointRecords" | "machine" | "record"> & {
  readonly checkouts: Checkouts;
  readonly installs: Installs;
};

/** Gives sessions worktrees of their own, and makes one again that was lost. The caller runs one call at a time. */
export class Worktrees {
  readonly #needs: Needs;
  readonly #tool: GitTool;
  readonly #stored: Stored<Origins>;
  /** Left out of checkpoints: a fork has its parent's sessions, under the same ids. */
  readonly #madeHere: Stored<{ sessions: readonly string[] }>;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#tool = new GitTool(needs.machine);
    this.#stored = new Stored<Origins>(needs.database, "worktree origins", { format: 1, origins: {} });
    this.#madeHere = new Stored<{ sessions: readonly string[] }>(needs.database, "own worktrees", { sessions: [] });
    needs.checkpointRecords.add("worktree origins", {
      pack: () => this.#stored.value,
      unpack: (packed) => this.#remember((packed as Origins).origins),
    });
  }

  /** Returns the folder in the new worktree that stands for `cwd`. */
  async create(session: string, cwd: string): Promise<string> {
    await this.restore(cwd);
    const origin = this.#needs.checkouts.require(cwd);
    const path = `${WORKTREES}/${session}`;
    await this.#ensure(path, origin);
    this.#madeHere.update({ sessions: [...this.#madeHere.value.sessions, session].slice(-limits.sessions) });
    this.#remember({ [path]: origin.checkout.path });
    return `${path}${cwd.slice(origin.checkout.path.length)}`;
  }

  /** Whether this sandbox made the session's worktree. Those of 0.1.0 are not on record, but only a fork inherits any. */
  isOwn(session: string): boolean {
    const { record, checkouts } = this.#needs;
    if (this.#madeHere.value.sessions.includes(session)) return true;
    return record.value.from === undefined && checkouts.at(`${WORKTREES}/${session}`)?.checkout.session === session;
  }

  /** Makes the worktree around `cwd` again if it is gone, and then returns what its agent should be told. */
  async restore(cwd: string): Promise<string | undefined> {
    const { checkouts, machine } = this.#needs;
    const path = worktreeAround(cwd);
    const from = path && (this.#stored.value.origins[path] ?? this.#onlyOrigin());
    if (!path || !from) return undefined;
    // A wake is what finds out that the last container died, and which checkouts went with it.
    await machine.use(async () => {});
    await this.restore(from);
    const origin = checkouts.at(from);
    if (!origin && checkouts.at(path)) return undefined;
    if (!origin) {
      const way = "Add that checkout again, or start a new session.";
      throw new PaddockError("not_found", `The worktree ${path} is gone, and so is its checkout ${from}. ${way}`);
    }
    if (!(await this.#ensure(path, origin))) return undefined;
    return `Your worktree ${path} was lost, and has been made again from ${from}. Earlier work in it may be gone, so look before you build on it.`;
  }

  /** Returns whether it had to make the folder. */
  async #ensure(path: string, { checkout: origin, installChoice, rules }: CheckoutEntry): Promise<boolean> {
    const { checkouts, installs, machine } = this.#needs;
    const { url, branch } = origin;
    const session = path.slice(WORKTREES.length + 1);
    checkouts.requireRoomFor(path);
    const request = { from: origin.path, path, branch: `paddock/${session}`, url };
    const { base, submodules, isNew } = await this.#tool.call("ensureWorktree", request);
    const earlier = checkouts.at(path)?.checkout;
    if (earlier && !isNew) return false;
    if (earlier) checkouts.remove(path, "its folder was deleted");
    await fetchSubmodules(this.#tool, submodules);
    // Its branch may have kept the agent's commits, which then stay in the diff.
    const entry = entryOf({ path, url, branch, base: earlier?.base ?? base, readable: [], session }, installChoice);
    checkouts.add({ ...entry, rules: { ignore: rules?.ignore } });
    await installs.start(path);
    await machine.saveSoon();
    return isNew;
  }

  /** A worktree made by 0.1.0 has no origin on record. */
  #onlyOrigin(): string | undefined {
    const [only, other] = this.#needs.checkouts.list().filter((each) => !worktreeAround(each.path));
    return other ? undefined : only?.path;
  }

  #remember(more: Origins["origins"]): void {
    const newest = Object.entries({ ...this.#stored.value.origins, ...more }).slice(-limits.sessions);
    this.#stored.update({ origins: Object.fromEntries(newest) });
  }
}
