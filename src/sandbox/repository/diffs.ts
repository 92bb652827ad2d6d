import { PATCH_HEADERS, PatchFiles } from "../../objects/patches/patch-files.ts";
import type { DiffFileRequest } from "../../protocol/api/diff-files.ts";
import type { Comparison, DiffRequest, GitStatus, RevisedList } from "../../protocol/api/git.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import type { Checkouts } from "./checkouts.ts";
import { fetchDiff, type Patch, TOOL_BOUNDS } from "./git-tool.ts";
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

  async patch(request: DiffRequest & { path: string }, reader: Reader): Promise<Response> {
    return new Response((await this.#open(request, reader)).body, { headers: PATCH_HEADERS });
  }

  async files(comparison: Comparison & { path: string }, reader: Reader): Promise<RevisedList> {
    let patch: Patch | undefined;
    const list = await this.#files.list(async () => {
      patch = await this.#open(comparison, reader);
      return patch.body;
    });
    return { ...list, revision: patch?.revision };
  }

  file({ path, base, ...request }: Comparison & DiffFileRequest & { path: string }, reader: Reader): Promise<Response> {
    return this.#files.read(async (which) => (await this.#open({ path, base, ...which }, reader)).body, request);
  }

  #open({ path, ...request }: DiffRequest & { path: string }, reader: Reader): Promise<Patch> {
    return this.#read<Patch>(reader, {
      saved: () => this.#saved.patch(path, request),
      live: (daemon) => fetchDiff(daemon, { ...this.#needs.checkouts.place(path), ...request }),
    });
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
