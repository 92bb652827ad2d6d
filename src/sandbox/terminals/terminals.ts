import type { Resizing, TerminalRecord, TerminalRequest } from "../../protocol/api/terminals.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import type { TokenWatch } from "../token-watch.ts";

/** Terminals live in the daemon and end with its container, so only opening one wakes the sandbox. */
export class Terminals {
  readonly #machine: Services["machine"];
  readonly #tokens: Pick<TokenWatch, "follow">;

  constructor({ machine, tokens }: Pick<Services, "machine"> & { tokens: Pick<TokenWatch, "follow"> }) {
    this.#machine = machine;
    this.#tokens = tokens;
  }

  create(body: TerminalRequest): Promise<TerminalRecord> {
    return this.#machine.use((daemon) => daemon.call("terminals/open", body));
  }

  async list(): Promise<{ items: TerminalRecord[] }> {
    return (await this.#machine.ifRunning())?.call("terminals/list") ?? { items: [] };
  }

  async resize(resizing: Resizing): Promise<TerminalRecord> {
    return (await this.#daemon()).call("terminals/resize", resizing);
  }

  async delete(id: string): Promise<void> {
    await (await this.#daemon()).call("terminals/delete", { id });
  }

  /** Attaches to the terminal `id` of the query, until the token `tokenId` ends. The socket is handed on unread. */
  async fetch(request: Request): Promise<Response> {
    const query = new URL(request.url).searchParams;
    const daemon = await this.#daemon();
    const response = await daemon.openSocket(`terminals/socket?${query}`);
    const tokenId = query.get("tokenId");
    if (tokenId) this.#tokens.follow(tokenId);
    return response;
  }

  async #daemon(): Promise<DaemonClient> {
    const daemon = await this.#machine.ifRunning();
    if (!daemon)
      throw new PaddockError("not_found", "The sandbox has stopped, and its terminals with it. Open a new one.");
    return daemon;
  }
}
