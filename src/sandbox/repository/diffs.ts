import { type OpenPatch, PATCH_HEADERS, PatchFiles } from "../../objects/patches/patch-files.ts";
import type { DiffFileList, DiffFileRequest } from "../../protocol/api/diff-files.ts";
import type { Comparison, DiffRequest, GitStatus } from "../../protocol/api/git.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import type { Checkouts } from "./checkouts.ts";
import { fetchDiff, TOOL_BOUNDS } from "./git-tool.ts";
import { SavedDiffs } from "./saved-diffs.ts";

/** A passive reader neither wakes the sandbox nor keeps it awake. */
export interface Reader {
  readonly passive: boolean;
}

type Needs = Pick<Services, "env" | "machine" | "record"> & { readonly checkouts: Checkouts };

/** Reads what has changed in a checkout: from the container while that runs, and from the last save while it does not. */
export class Diffs {
  readonly #needs: Needs;
  readonly #saved: SavedDiffs;
  readonly #files = new PatchFiles();

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#saved = new SavedDiffs(needs);
  }

  status({ path, base }: Comparison & { path: string }, reader: Reader): Promise<GitStatus> {
    return this.#read(reader, {
      saved: () => this.#saved.status(path, base),
      live: (daemon) => daemon.call("repository/status", { ...this.#needs.checkouts.place(path), base }, TOOL_BOUNDS),
    });
  }

  async patch({ path, ...request }: DiffRequest & { path: string }, reader: Reader): Promise<Response> {
    const body = await this.#read(reader, {
      saved: () => this.#saved.patch(path, request),
      live: async (daemon) => (await fetchDiff(daemon, { ...this.#needs.checkouts.place(path), ...request })).body,
    });
    return new Response(body, { headers: PATCH_HEADERS });
  }

  files(comparison: Comparison & { path: string }, reader: Reader): Promise<DiffFileList> {
    return this.#files.list(this.#opener(comparison, reader));
  }

  file({ path, base, ...request }: Comparison & DiffFileRequest & { path: string }, reader: Reader): Promise<Response> {
    return this.#files.read(this.#opener({ path, base }, reader), request);
  }

  #opener(comparison: Comparison & { path: string }, reader: Reader): OpenPatch {
    return async (which) => (await this.patch({ ...comparison, ...which }, reader)).body;
  }

  async #read<T>(
    { passive }: Reader,
    from: { saved(): Promise<T | undefined>; live(daemon: DaemonClient): Promise<T> },
  ): Promise<T> {
    const { machine } = this.#needs;
    if (!(await machine.ifRunning())) {
      const saved = await from.saved();
      if (saved !== undefined) return saved;
      if (passive) {
        const cause = "The sandbox is asleep, and its last save does not hold this diff.";
        throw new PaddockError("forbidden", `${cause} A read-only token cannot wake it: ask with one that may write.`);
      }
    }
    return machine.use(from.live, { passive });
  }
}
