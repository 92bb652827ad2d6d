import type { CheckoutAddition, CheckoutRegistration } from "../../protocol/api/repository.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { workspacePath } from "../../protocol/fields.ts";
import type { Services } from "../services.ts";
import { type Checkouts, entryOf, worktreeAround } from "./checkouts.ts";
import type { Clones } from "./clones.ts";
import type { CheckoutEnvironment } from "./environment.ts";
import { GitTool } from "./git-tool.ts";
import type { Installs } from "./installs.ts";

const ADDED_LATER = {
  applies: false,
  reason: "It was cloned into a sandbox in use, where a program could have falsified .gitmodules.",
};

type Needs = Pick<Services, "machine"> & {
  readonly checkouts: Checkouts;
  readonly clones: Clones;
  readonly environment: CheckoutEnvironment;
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
    const { checkouts, clones } = this.#needs;
    checkouts.requireRoomFor(path);
    const request = { ...source, path, tool: this.#tool, reuse: false, mayRead: async () => false };
    const { fields, goModules } = await clones.make(request);
    checkouts.add({ ...entryOf({ ...fields, submoduleTrust: ADDED_LATER }, source.install), goModules });
    await this.#install(path, fields.base);
  }

  async register({ path, base, url: given, alsoRead, install, ignore }: CheckoutRegistration): Promise<void> {
    const { checkouts } = this.#needs;
    checkouts.requireRoomFor(path);
    const earlier = checkouts.at(path);
    if (earlier?.checkout.install?.status === "running") {
      throw new PaddockError("conflict", `${path} is a checkout whose install is running. Wait for that first.`);
    }
    const request = { ...checkouts.place(path), base, url: given, ignore };
    const { rules, goModules, ...start } = await this.#tool.call("register", request);
    const { url, session, readable = [] } = checkouts.at(path)?.checkout ?? {};
    const reach = given
      ? { url: given, readable: alsoRead }
      : { url, session, readable: alsoRead[0] ? alsoRead : readable };
    checkouts.add({ ...entryOf({ path, ...start, ...reach }, install), rules, goModules, finished: earlier?.finished });
    await this.#install(path, start.base);
  }

  /** Notes where a repository that nobody registered stands, so that a diff includes what an agent then commits. */
  async discover(cwd: string): Promise<void> {
    const { checkouts, machine } = this.#needs;
    if (checkouts.around(cwd) || worktreeAround(cwd)) return;
    const found = await this.#tool.call("locate", checkouts.place(cwd)).catch((error: unknown) => {
      // A turn needs no git, and may be what mends it.
      if (PaddockError.from(error)?.code !== "git_failed") throw error;
      return undefined;
    });
    if (found === null && checkouts.list().length === 0) checkouts.startedEmpty = true;
    if (!found || !workspacePath.safeParse(found.path).success) return;
    if (checkouts.at(found.path) || !checkouts.hasRoomFor(found.path)) return;
    const { checkout, ...entry } = entryOf({ ...found, readable: [] }, false);
    checkouts.add({ ...entry, checkout: { ...checkout, install: undefined } });
    await machine.saveSoon();
  }

  async #install(path: string, base: string | null): Promise<void> {
    const { environment, installs } = this.#needs;
    if (environment.comesFrom(path)) {
      const trusted = environment.trusts(path);
      const found = await this.#tool.call("readEnvironment", { path, base, trusted });
      await environment.adopt({ ...found, path, trusted });
    }
    await installs.start(path);
    await environment.build();
    await this.#save(path);
  }

  /** So that a crash cannot take back a checkout that the caller was told is safe. */
  async #save(path: string): Promise<void> {
    await this.#needs.machine.saveChanges().catch((error: unknown) => {
      const cause = `The checkout ${path} was made, but could not be saved, so a crash would take it back.`;
      // Not `unavailable`, on which clients repeat the call, and would be told only that the folder is taken.
      throw new PaddockError("save_failed", `${cause} ${messageOf(error)}`, { cause: error });
    });
  }
}
