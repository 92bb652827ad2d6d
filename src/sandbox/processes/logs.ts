import { inBackground } from "../../objects/log.ts";
import { type Encoding, type OutputEvent, processEnding } from "../../protocol/api/commands.ts";
import type { FollowQuery, LogPage, LogQuery } from "../../protocol/api/processes.ts";
import { chunksOf, type LogSlice } from "../../protocol/daemon/output-log.ts";
import type { OutputQuery } from "../../protocol/daemon/processes.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { KIB } from "../../protocol/limits/units.ts";
import { eventFrame, eventStream, KEEP_ALIVE, KEEP_ALIVE_MS } from "../../protocol/server-sent-events.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { ProcessRecords } from "./records.ts";

/** What a follower takes at a time, and so about what it costs in memory. */
const FOLLOW_BYTES = 256 * KIB;
const READ_ATTEMPTS = 3;
/** After a read that brought nothing: the ending is about to be recorded, or there is no daemon to wait in. */
const PAUSE_MS = 200;

interface Following {
  readonly id: string;
  readonly encoding: Encoding;
  readonly after: number;
  /** Whether output that is no longer kept is an error. If not, the reader is told, and goes on. */
  readonly exact: boolean;
  readonly paced?: boolean;
  /** Output that was left out at the start. */
  readonly omittedBytes?: number;
  /** Added to the last event. */
  readonly advisories?: object;
}

/** Reads a process's output from the daemon while that has it, and else from what was stored. */
export class ProcessLogs {
  readonly #records: ProcessRecords;
  readonly #daemonOf: (id: string) => Promise<DaemonClient | undefined>;

  constructor(records: ProcessRecords, daemonOf: (id: string) => Promise<DaemonClient | undefined>) {
    this.#records = records;
    this.#daemonOf = daemonOf;
  }

  async page({ id, encoding, ...range }: LogQuery): Promise<LogPage> {
    const ended = this.#records.get(id).state === "ended";
    const slice = await this.#read(id, range);
    if (range.after !== undefined) checkKept(slice, range.after);
    const { items, cursor } = chunksOf(slice, encoding, ended);
    const truncated = range.after === undefined && slice.from > 0;
    return { items, cursor: Math.max(cursor, range.after ?? 0), truncated, done: ended && cursor === slice.end };
  }

  async follow({ id, encoding, tailBytes, lastEventId, after: given }: FollowQuery): Promise<Response> {
    const after = lastEventId ?? given;
    const slice = await this.#read(id, { after, tailBytes, maxBytes: 0 });
    if (after === undefined)
      return this.#stream({ id, encoding, after: slice.from, exact: false, omittedBytes: slice.from });
    checkKept(slice, after);
    return this.#stream({ id, encoding, after, exact: true });
  }

  /** All the output of a process that was started to wait for this reader. */
  pace(id: string, encoding: Encoding, advisories: object): Response {
    return this.#stream({ id, encoding, after: 0, exact: true, paced: true, advisories });
  }

  #stream(following: Following): Response {
    return eventStream(this.#framesOrError(following));
  }

  async *#framesOrError(following: Following): AsyncGenerator<string> {
    try {
      yield* this.#frames(following);
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      yield eventFrame(JSON.stringify(error.toBody()));
    } finally {
      if (following.paced) inBackground("releasing a command", this.#unpace(following.id));
    }
  }

  async *#frames(following: Following): AsyncGenerator<string> {
    const { id, encoding, exact, paced, omittedBytes = 0, advisories } = following;
    let process = this.#records.get(id);
    yield frame({ type: "started", process }) + gap(omittedBytes);
    // Children that a process left behind may write on, so the stream ends where the log did when it ended.
    let [after, last] = [following.after, Number.POSITIVE_INFINITY];
    while (after < last) {
      const ended = process.state === "ended";
      const slice = await this.#read(id, { after, paced, maxBytes: FOLLOW_BYTES, waitMs: ended ? 0 : KEEP_ALIVE_MS });
      if (exact) checkKept(slice, after);
      if (ended) last = Math.min(last, slice.end);
      const { items, cursor } = chunksOf(slice, encoding, ended);
      const output = items.map((item) => frame({ type: "output", ...item }, item.cursor));
      yield gap(slice.from - after) + output.join("") || KEEP_ALIVE;
      process = cursor > after ? this.#records.get(id) : await this.#records.whenEnded(id, PAUSE_MS);
      after = Math.max(after, cursor);
    }
    yield frame({ type: "ended", ...processEnding.parse(process), ...advisories });
  }

  async #read(id: string, query: OutputQuery, attempt = 1): Promise<LogSlice> {
    const daemon = await this.#daemonOf(id);
    let slice: LogSlice | undefined;
    try {
      slice = await daemon?.call("processes/output", { id, ...query });
    } catch (error) {
      const code = PaddockError.from(error)?.code;
      // Reading again is safe, and first finds out what has become of the container.
      if (code === "interrupted" && attempt < READ_ATTEMPTS) return this.#read(id, query, attempt + 1);
      if (code !== "not_found") throw error;
    }
    // A reader may well have got further than what was stored, but not further than the daemon.
    if (!slice) return this.#records.storedLog(id).read(query);
    if ((query.after ?? 0) <= slice.end) return slice;
    throw new PaddockError(
      "invalid_argument",
      `after: this log ends at ${slice.end}, so ${query.after} is from elsewhere.`,
    );
  }

  async #unpace(id: string): Promise<void> {
    await (await this.#daemonOf(id))?.call("processes/unpace", { id });
  }
}

function checkKept({ from }: LogSlice, after: number): void {
  if (from <= after) return;
  throw new PaddockError("cursor_expired", `Output before ${from} is no longer kept. Read again with no cursor.`);
}

function frame(event: OutputEvent, cursor?: number): string {
  return eventFrame(JSON.stringify(event), cursor);
}

function gap(omittedBytes: number): string {
  return omittedBytes > 0 ? frame({ type: "truncated", omittedBytes }) : "";
}
