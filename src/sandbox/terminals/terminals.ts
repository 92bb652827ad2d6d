import type { Resizing, TerminalRecord, TerminalRequest } from "../../protocol/api/terminals.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";

/** Terminals live in the daemon and end with its container, so only opening one wakes the sandbox. */
export class Terminals {
  readonly #machine: Services["machine"];

  constructor({ machine }: Pick<Services, "machine">) {
    this.#machine = machine;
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

  /** Attaches to the terminal that the query's `id` names. The socket is handed on unread. */
  async fetch(request: Request): Promise<Response> {
    const query = new URLSearchParams({ id: String(new URL(request.url).searchParams.get("id")) });
    return (await this.#daemon()).fetch(`terminals/socket?${query}`, { headers: { upgrade: "websocket" } });
  }

  async #daemon(): Promise<DaemonClient> {
    const daemon = await this.#machine.ifRunning();
    if (!daemon)
      throw new PaddockError("not_found", "The sandbox has stopped, and its terminals with it. Open a new one.");
    return daemon;
  }
}
