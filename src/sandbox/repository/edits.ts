import * as z from "zod";
import type {
  CommitRequest,
  CommitResult,
  FetchRequest,
  FetchResult,
  MergeRequest,
  MergeResult,
  PatchTarget,
} from "../../protocol/api/git.ts";
import type { SetUpRecord } from "../../protocol/daemon/diff-rules.ts";
import type { Place } from "../../protocol/daemon/repository.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { KIB } from "../../protocol/limits/units.ts";
import type { Services } from "../services.ts";
import type { Checkouts } from "./checkouts.ts";
import { GitTool, TOOL_BOUNDS } from "./git-tool.ts";

const uploaded = z.object({ file: z.string() });

type Needs = Pick<Services, "machine" | "registry"> & { readonly checkouts: Checkouts };
type Without<Request> = Omit<Request, "path">;

/** The calls that change a checkout's files or history for a caller. */
export class Edits {
  readonly #needs: Needs;
  readonly #tool: GitTool;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#tool = new GitTool(needs.machine);
    needs.machine.observe({ stopped: () => this.#undoUnsavedMoves() });
  }

  /**
   * The container names the tree and the parents, and all else in a signed commit is the caller's. It takes the place of
   * the agent's own commits, which a protected branch would refuse, and for which its signature would vouch.
   */
  async commit(place: Place, { sign, revision, ...request }: Without<CommitRequest>): Promise<CommitResult> {
    const { checkouts, machine, registry } = this.#needs;
    const { head, tree, hasChanges, settled } = await this.#tool.call("planCommit", { ...place, revision });
    const { parents = settled, author, message } = request;
    const isNeeded = hasChanges || request.parents !== undefined;
    const isToSign = sign && (isNeeded || (head !== null && !settled.includes(head)));
    const signed = isToSign ? await registry.signingKey.sign({ tree, parents, author, message }) : undefined;
    if (!isNeeded && !signed) return { commit: head, tree: head && tree, created: false };

    const url = checkouts.around(place.path)?.checkout.url;
    const made = await this.#tool.call("commit", { ...place, ...request, url, head, tree, signed: signed?.text });
    if (!made.created) return { ...made, tree };
    await machine.saveSoon();
    return { commit: signed?.id ?? made.commit, tree, created: true };
  }

  fetchBranch(place: Place, { branch }: Without<FetchRequest>): Promise<FetchResult> {
    const { path, url } = this.#needs.checkouts.require(place.path).checkout;
    if (!url) throw new PaddockError("conflict", `${path} has no remote. Register it as a checkout with a url.`);
    return this.#tool.call("fetchBranch", { ...place, url, branch });
  }

  /** The patch is the body of `upload`. */
  async applyPatch(place: Place, { base }: Without<PatchTarget>, upload: Request): Promise<void> {
    const { path, url } = this.#needs.checkouts.require(place.path).checkout;
    const { setUp } = await this.#needs.machine.use(async (daemon) => {
      const response = await daemon.fetch("repository/patch", {
        method: "POST",
        headers: upload.headers,
        body: upload.body,
      });
      const { file } = await daemon.read(response, uploaded, KIB);
      return daemon.call("repository/applyPatch", { ...place, url, base, file }, TOOL_BOUNDS);
    });
    await this.#record(path, base, setUp);
  }

  async merge(place: Place, request: Without<MergeRequest>): Promise<MergeResult> {
    const { path, url } = this.#needs.checkouts.require(place.path).checkout;
    const { conflicts, setUp } = await this.#tool.call("merge", { ...place, ...request, url });
    await this.#record(path, request.base, setUp);
    return { conflicts };
  }

  async #record(path: string, base: string | undefined, setUp: SetUpRecord): Promise<void> {
    const { checkouts, machine } = this.#needs;
    checkouts.changeRules(path, { setUp });
    const entry = checkouts.at(path);
    if (entry && base && base !== entry.checkout.base) {
      const { checkout, moved } = entry;
      const from = moved && !this.#isSaved(moved.since) ? moved.from : checkout.base;
      checkouts.put({ ...entry, checkout: { ...checkout, base }, moved: { from, since: Date.now() } });
    }
    await machine.saveSoon();
  }

  /** The next container has the files of the last save. Against a later commit, their diff would undo its changes. */
  #undoUnsavedMoves(): void {
    const { checkouts } = this.#needs;
    for (const { moved, ...entry } of checkouts.entries()) {
      if (!moved || this.#isSaved(moved.since)) continue;
      checkouts.put({ ...entry, checkout: { ...entry.checkout, base: moved.from } });
    }
  }

  #isSaved(since: number): boolean {
    return since <= Date.parse(this.#needs.machine.status().savedAt ?? "");
  }
}
