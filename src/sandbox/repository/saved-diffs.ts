import { logError } from "../../objects/log.ts";
import type { DiffRequest, GitStatus } from "../../protocol/api/git.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { savePrefix } from "../../protocol/save.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import type { Checkouts } from "./checkouts.ts";
import { fetchDiff, type Patch, TOOL_BOUNDS } from "./git-tool.ts";

type Needs = Pick<Services, "env" | "machine" | "record"> & { readonly checkouts: Checkouts };

type Kind = "patch" | "originals";
/** The bytes that a save still has for each kind of patch. */
type Room = Record<Kind, number>;

/**
 * Keeps each checkout's status and diff with a save, so that reading them needs no container. They lie under the
 * save's own prefix in R2, so a fork, a rollback and a crash all find those of their disk, and they are freed with it.
 */
export class SavedDiffs {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
    needs.machine.observe({ attachToSave: (daemon, saveId, signal) => this.#keepAll(daemon, saveId, signal) });
  }

  /** Undefined if the last save has none, or none against `base`. */
  async status(folder: string, base: string | undefined): Promise<GitStatus | undefined> {
    const status = await (await this.#get(folder, "status"))?.json<GitStatus>();
    return base === undefined || base === status?.base ? status : undefined;
  }

  async patch(folder: string, { base, originals }: DiffRequest): Promise<Patch | undefined> {
    if (base !== undefined && !(await this.status(folder, base))) return undefined;
    const saved = await this.#get(folder, originals ? "originals" : "patch");
    return saved ? { body: saved.body, size: saved.size, revision: saved.customMetadata?.revision } : undefined;
  }

  async #get(folder: string, part: "status" | Kind): Promise<R2ObjectBody | null> {
    const saveId = this.#needs.machine.saveId();
    return saveId === undefined ? null : this.#needs.env.BACKUPS.get(`${await this.#prefix(saveId, folder)}${part}`);
  }

  /** The starting commit is part of the key, so nothing is served for a checkout that has been replaced since. */
  async #prefix(saveId: string, folder: string): Promise<string> {
    const checkout = this.#needs.checkouts.around(folder)?.checkout;
    const name = JSON.stringify(checkout ? [checkout.path, checkout.base] : [folder]);
    return `${savePrefix(saveId)}diffs-1/${await sha256Hex(name)}/`;
  }

  async #keepAll(daemon: DaemonClient, saveId: string, signal: AbortSignal): Promise<void> {
    const room: Room = { patch: limits.savedDiffBytes, originals: limits.savedDiffBytes };
    for (const folder of await this.#folders(daemon)) {
      try {
        await this.#keep(daemon, folder, { prefix: await this.#prefix(saveId, folder), room, signal });
      } catch (error) {
        signal.throwIfAborted();
        logError("keeping a diff with a save failed", error, { sandbox: this.#needs.record.value.id });
      }
    }
  }

  /** With no repository the diff is the whole workspace, which is worth a save's time only once an agent works there. */
  async #folders(daemon: DaemonClient): Promise<string[]> {
    const { checkouts, record } = this.#needs;
    const { cwd } = record.value.settings;
    const paths = checkouts.list().map(({ path }) => path);
    if (checkouts.around(cwd)) return paths;
    const isAgentsWork = checkouts.startedEmpty && paths.length === 0;
    return isAgentsWork || (await daemon.call("repository/locate", checkouts.place(cwd))) ? [cwd, ...paths] : paths;
  }

  async #keep(
    daemon: DaemonClient,
    folder: string,
    { prefix, room, signal }: { prefix: string; room: Room; signal: AbortSignal },
  ): Promise<void> {
    const place = this.#needs.checkouts.place(folder);
    const put = (part: "status" | Kind, value: ReadableStream | string | null, revision?: string): Promise<unknown> => {
      // The save has gone on without it, and may have been freed since.
      signal.throwIfAborted();
      return this.#needs.env.BACKUPS.put(`${prefix}${part}`, value, revision ? { customMetadata: { revision } } : {});
    };
    const status = await daemon.call("repository/status", place, { ...TOOL_BOUNDS, signal });
    await put("status", JSON.stringify(status));
    if (status.files.length === 0 && !status.truncated && status.unreadable.length === 0) {
      await put("patch", "");
      return;
    }
    const keep = async (part: Kind): Promise<void> => {
      const { body, size, revision } = await fetchDiff(daemon, { ...place, originals: part === "originals" }, signal);
      if (size > room[part]) return body?.cancel();
      room[part] -= size;
      await put(part, body, revision);
    };
    // The patch has all of an added or a deleted file.
    const isEdited = status.files.some(({ change }) => change === "modified" || change === "renamed");
    // Both end before the save goes on, even if one fails.
    const kept = await Promise.allSettled([keep("patch"), isEdited && keep("originals")]);
    for (const result of kept) if (result.status === "rejected") throw result.reason;
  }
}
