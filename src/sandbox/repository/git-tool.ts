import type { ToolReply, ToolRequests, Verb } from "../../protocol/daemon/repository.ts";
import type { DaemonCall } from "../../protocol/daemon/routes.ts";
import { limits } from "../../protocol/limits/index.ts";
import { type DaemonClient, REPLY_GRACE_MS } from "../machine/daemon-client.ts";
import type { Machine } from "../machine/machine.ts";

/** The program that runs git in the container, as the agent. Nothing that it says may widen what a sandbox can reach. */
export class GitTool {
  readonly #machine: Machine;
  #calls = 0;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  /** Each call launches one program. */
  get calls(): number {
    return this.#calls;
  }

  call<V extends Exclude<Verb, "diff">>(verb: V, body: ToolRequests[V]): Promise<ToolReply<V>> {
    this.#calls++;
    const options = { timeoutMs: limits.gitMs + REPLY_GRACE_MS };
    const reply = this.#machine.use((daemon) => daemon.call<DaemonCall>(`repository/${verb}`, body, options));
    return reply as Promise<ToolReply<V>>;
  }

  async diff(request: ToolRequests["diff"]): Promise<Response> {
    const init = { method: "POST", body: JSON.stringify(request) };
    const { body } = await this.#machine.use((daemon) => daemon.fetch("repository/diff", init));
    return new Response(body, { headers: { "content-type": "text/x-diff", "x-content-type-options": "nosniff" } });
  }
}

/** The daemon's own count, which the agent cannot change. */
export function launchesIn(daemon: DaemonClient): Promise<number> {
  return daemon.call("repository/launches");
}
