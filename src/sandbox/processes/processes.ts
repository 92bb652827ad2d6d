import type { ProcessRecord, StreamRequest } from "../../protocol/api/commands.ts";
import type {
  FollowQuery,
  KillRequest,
  LogPage,
  LogQuery,
  PortWait,
  ProcessFilter,
  ProcessRequest,
  SignalRequest,
  StdinRequest,
} from "../../protocol/api/processes.ts";
import { shownCommand } from "../../protocol/daemon/commands.ts";
import type { ProcessStart } from "../../protocol/daemon/processes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime, type Page } from "../../protocol/fields.ts";
import { randomId, sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { type DaemonClient, REPLY_GRACE_MS } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import { ProcessLogs } from "./logs.ts";
import { type EndListener, ProcessRecords } from "./records.ts";
import { Watcher } from "./watcher.ts";

/** How much of a process's output an error about it quotes. */
const QUOTED_BYTES = 500;
const ID_CHARS = 16;

interface Identity {
  readonly id: string;
  readonly name?: string | undefined;
  readonly requestHash?: string;
}

type Needs = Pick<Services, "machine" | "database" | "events" | "jobs" | "onStart">;

/** Background processes. Only a start, or a wait for a port with no process named, wakes the sandbox. */
export class Processes {
  readonly #machine: Services["machine"];
  readonly #records: ProcessRecords;
  readonly #watcher: Watcher;
  readonly #logs: ProcessLogs;

  constructor(needs: Needs) {
    this.#machine = needs.machine;
    this.#records = new ProcessRecords(needs);
    this.#watcher = new Watcher(needs, this.#records);
    this.#logs = new ProcessLogs(this.#records, (id) => this.#daemonOf(id));
  }

  /** A key gives the process its id, so a repeat finds the record of the first. */
  async start({ idempotencyKey, ...request }: ProcessRequest): Promise<ProcessRecord> {
    const { openStdin = request.stdin === undefined, timeoutMs } = request;
    const { keepAwakeMs = timeoutMs ?? limits.defaultKeepAwakeMs } = request;
    const id = (await sha256Hex(idempotencyKey ?? randomId())).slice(0, ID_CHARS);
    const identity = { id, name: request.name, requestHash: await sha256Hex(JSON.stringify(request)) };
    return this.#start({ ...request, openStdin, keepAwakeMs, paced: false }, identity);
  }

  /** Starts a process, and streams its output from the first byte to the last. */
  async stream(request: StreamRequest, advisories: object): Promise<Response> {
    const { id } = await this.#start(
      { ...request, keepAwakeMs: request.timeoutMs, paced: true },
      { id: randomId(ID_CHARS) },
    );
    return this.#logs.pace(id, request.encoding, advisories);
  }

  get(id: string): ProcessRecord {
    return this.#records.get(id);
  }

  list(filter: ProcessFilter): Page<ProcessRecord> {
    return this.#records.list(filter);
  }

  /** `listener` is called once for each process, in the tick that stores its end. It must not wait for the machine. */
  onEnded(listener: EndListener): void {
    this.#records.onEnded(listener);
  }

  async wait(id: string, timeoutMs: number): Promise<ProcessRecord> {
    const process = await this.#records.whenEnded(id, timeoutMs);
    if (process.state === "ended") return process;
    throw new PaddockError("timed_out", `The process is still running after ${timeoutMs} ms. Wait again, or kill it.`);
  }

  async signal(request: SignalRequest): Promise<ProcessRecord> {
    const { id, signal } = request;
    await (await this.#daemonOf(id))?.call("processes/signal", request);
    return signal === "SIGKILL" ? this.wait(id, REPLY_GRACE_MS) : this.get(id);
  }

  async kill({ id, graceMs }: KillRequest): Promise<ProcessRecord> {
    const timeoutMs = graceMs + REPLY_GRACE_MS;
    await (await this.#daemonOf(id))?.call("processes/kill", { id, graceMs }, { timeoutMs });
    await this.wait(id, REPLY_GRACE_MS);
    // The watcher may not have heard yet that the descendants are gone too.
    this.#records.clearLeftRunning(id);
    return this.get(id);
  }

  async writeStdin({ id, ...body }: StdinRequest): Promise<void> {
    const daemon = this.get(id).state === "running" && (await this.#daemonOf(id));
    if (!daemon) throw new PaddockError("conflict", "The process has ended, and takes no more input.");
    await daemon.call("processes/stdin", { id, ...body }, { timeoutMs: limits.commandMs });
  }

  readLogs(query: LogQuery): Promise<LogPage> {
    return this.#logs.page(query);
  }

  followLogs(query: FollowQuery): Promise<Response> {
    return this.#logs.follow(query);
  }

  /** The last of stdout and stderr together. */
  async tail(id: string, maxBytes: number): Promise<string> {
    const bytes = Math.min(maxBytes, limits.logPageBytes);
    const { items } = await this.readLogs({ id, tailBytes: bytes, maxBytes: bytes, encoding: "utf8" });
    return items.map(({ data }) => data).join("");
  }

  async waitForPort(body: PortWait): Promise<void> {
    const { port, process: id, timeoutMs } = body;
    const outcome =
      id !== undefined && !(await this.#daemonOf(id))
        ? "process_gone"
        : await this.#machine.use((daemon) =>
            daemon.call("ports/wait", body, { timeoutMs: timeoutMs + REPLY_GRACE_MS }),
          );
    if (outcome === "listening") return;
    if (outcome === "timed_out" || id === undefined)
      throw new PaddockError("timed_out", `Nothing listened on port ${port} within ${timeoutMs} ms.`);
    const { outcome: how, exitCode, signal } = await this.wait(id, REPLY_GRACE_MS);
    const ending = exitCode === null ? (signal ?? how) : `exit code ${exitCode}`;
    const message = `The process ended (${ending}), and nothing listens on port ${port}. Its last output:`;
    throw new PaddockError("conflict", `${message} ${JSON.stringify(await this.tail(id, QUOTED_BYTES))}`);
  }

  #start(request: ProcessStart, identity: Identity): Promise<ProcessRecord> {
    const { id, name, requestHash } = identity;
    const repeat = async (): Promise<ProcessRecord> =>
      (await this.#records.repeated(id, requestHash, REPLY_GRACE_MS)) ?? this.#start(request, identity);
    if (this.#records.has(id)) return repeat();
    return this.#machine.use((daemon) => {
      // Its twin may have come while the sandbox woke.
      if (this.#records.has(id)) return repeat();
      const now = Date.now();
      const keepsAwakeUntil = request.keepAwakeMs > 0 ? isoTime(now + request.keepAwakeMs) : undefined;
      const command = shownCommand(request);
      this.#records.reserve(
        { id, name, command, state: "running", exitCode: null, startedAt: isoTime(now), keepsAwakeUntil },
        String(this.#machine.bootId()),
        requestHash,
      );
      return this.#watcher.follow(id, this.#launch(daemon, id, request));
    });
  }

  async #launch(daemon: DaemonClient, id: string, body: ProcessStart): Promise<ProcessRecord> {
    try {
      return this.#records.confirm(id, await daemon.call("processes/start", { id, ...body }));
    } catch (error) {
      // After a broken connection it may be running all the same, which the watcher finds out.
      if (PaddockError.from(error)?.code !== "interrupted") this.#records.withdraw(id);
      throw error;
    }
  }

  /** The daemon that started a process, if it is still running. */
  async #daemonOf(id: string): Promise<DaemonClient | undefined> {
    const boot = this.#records.bootOf(id);
    const daemon = boot === this.#machine.bootId() ? await this.#machine.ifRunning() : undefined;
    return boot === this.#machine.bootId() ? daemon : undefined;
  }
}
