import type { CheckoutAddition, CheckoutRegistration } from "../../protocol/api/repository.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { WORKSPACE, workspacePath } from "../../protocol/fields.ts";
import type { Services } from "../services.ts";
import { type Checkouts, entryOf } from "./checkouts.ts";
import { type Clones, fetchSubmodules } from "./clones.ts";
import { GitTool } from "./git-tool.ts";
import type { Installs } from "./installs.ts";
import { saveNow } from "./restores.ts";

/** Hidden, so that test runners and globs in the checkout around it pass it over. */
const WORKTREES = `${WORKSPACE}/.worktrees`;

type Needs = Pick<Services, "machine" | "record"> & {
  readonly checkouts: Checkouts;
  readonly clones: Clones;
  readonly installs: Installs;
};

/** The ways in which a sandbox in use gains a checkout. The caller runs one at a time. */
export class NewCheckouts {
  readonly #needs: Needs;
  readonly #tool: GitTool;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#tool = new GitTool(needs.machine);
  }

  async add({ path, ...source }: CheckoutAddition): Promise<void> {
    const { checkouts, clones, installs } = this.#needs;
    checkouts.requireRoomFor(path);
    // Whatever has run here may have planted a git or a configuration that lies about `.gitmodules`.
    const request = { ...source, path, tool: this.#tool, reuse: false, mayRead: async () => false };
    checkouts.add(entryOf((await clones.make(request)).fields, source.install));
    await installs.start(path);
    await saveNow(this.#needs);
  }

  async register({ path, base, url: given, alsoRead, install, ignore }: CheckoutRegistration): Promise<void> {
    const { checkouts, installs } = this.#needs;
    checkouts.requireRoomFor(path);
    const earlier = checkouts.at(path);
    if (earlier?.checkout.install?.status === "running") {
      throw new PaddockError("conflict", `${path} is a checkout whose install is running. Wait for that first.`);
    }
    const request = { ...checkouts.place(path), base, url: given, ignore };
    const { rules, ...start } = await this.#tool.call("register", request);
    const { url, session, readable = [] } = checkouts.at(path)?.checkout ?? {};
    const reach = given
      ? { url: given, readable: alsoRead }
      : { url, session, readable: alsoRead[0] ? alsoRead : readable };
    checkouts.add({ ...entryOf({ path, ...start, ...reach }, install), rules, finished: earlier?.finished });
    await installs.start(path);
    await saveNow(this.#needs);
  }

  /** Notes where a repository that nobody registered stands, so that a diff includes what an agent then commits. */
  async discover(cwd: string): Promise<void> {
    const { checkouts, machine } = this.#needs;
    if (checkouts.around(cwd)) return;
    const found = await this.#tool.call("locate", { path: cwd }).catch((error: unknown) => {
      // A turn needs no git, and may be what mends it.
      if (PaddockError.from(error)?.code !== "git_failed") throw error;
      return null;
    });
    if (!found || !workspacePath.safeParse(found.path).success) return;
    if (checkouts.at(found.path) || !checkouts.hasRoomFor(found.path)) return;
    const { checkout, ...entry } = entryOf({ ...found, readable: [] }, false);
    checkouts.add({ ...entry, checkout: { ...checkout, install: undefined } });
    await machine.saveSoon();
  }

  async addWorktree(session: string, cwd: string): Promise<string> {
    const { checkouts, installs, machine } = this.#needs;
    await this.discover(cwd);
    const { checkout: origin, installChoice } = checkouts.require(cwd);
    const { url, branch } = origin;
    const path = `${WORKTREES}/${session}`;
    checkouts.requireRoomFor(path);
    const request = { from: origin.path, path, branch: `paddock/${session}`, url };
    const { base, submodules } = await this.#tool.call("addWorktree", request);
    await fetchSubmodules(this.#tool, submodules);
    checkouts.add(entryOf({ path, url, branch, base, readable: [], session }, installChoice));
    await installs.start(path);
    await machine.saveSoon();
    return `${path}${cwd.slice(origin.path.length)}`;
  }
}
