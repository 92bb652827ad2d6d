import { gitStatus } from "../../protocol/api/git.ts";
import {
  READING_VERBS,
  REVISION_HEADER,
  TOOL_REPLY_BYTES,
  type ToolReply,
  type ToolRequests,
  type Verb,
} from "../../protocol/daemon/repository.ts";
import type { DaemonCall } from "../../protocol/daemon/routes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { type DaemonClient, REPLY_GRACE_MS } from "../machine/daemon-client.ts";
import type { Machine } from "../machine/machine.ts";

export const TOOL_BOUNDS = { timeoutMs: limits.gitMs + REPLY_GRACE_MS, maxReplyBytes: TOOL_REPLY_BYTES };

/** The program that runs git in the container, as the agent. Nothing that it says may widen what a sandbox can reach. */
export class GitTool {
  readonly #machine: Machine;
  #calls = 0;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  /** The programs that it has launched, counted as `launchesIn` counts them. */
  get calls(): number {
    return this.#calls;
  }

  call<V extends Exclude<Verb, "diff">>(verb: V, body: ToolRequests[V]): Promise<ToolReply<V>> {
    if (!READING_VERBS.includes(verb)) this.#calls++;
    const reply = this.#machine.use((daemon) => daemon.call<DaemonCall>(`repository/${verb}`, body, TOOL_BOUNDS));
    return reply as Promise<ToolReply<V>>;
  }

  /** Asked on behalf of a request that the container made, which must not wake it again if it has stopped since. */
  async pushHistory(request: ToolRequests["pushHistory"]): Promise<ToolReply<"pushHistory">> {
    const daemon = await this.#machine.ifRunning();
    if (!daemon) throw new PaddockError("interrupted", "The sandbox stopped during this push.");
    return daemon.call("repository/pushHistory", request, TOOL_BOUNDS);
  }
}

export interface Patch {
  readonly body: ReadableStream<Uint8Array> | null;
  readonly size: number;
  /** Of the files that it was made from. */
  readonly revision: string | undefined;
}

export async function fetchDiff(
  daemon: DaemonClient,
  request: ToolRequests["diff"],
  signal?: AbortSignal,
): Promise<Patch> {
  const init = { method: "POST", body: JSON.stringify(request), signal: signal ?? null };
  const { body, headers } = await daemon.fetch("repository/diff", init);
  const size = Number(headers.get("content-length") ?? Number.POSITIVE_INFINITY);
  return { body, size, revision: gitStatus.shape.revision.safeParse(headers.get(REVISION_HEADER)).data };
}

/** The daemon's own count of the programs that may have changed the disk, which the agent cannot change. */
export function launchesIn(daemon: DaemonClient): Promise<number> {
  return daemon.call("repository/launches");
}
