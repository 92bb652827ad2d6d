import type * as z from "zod";
import { inTime } from "../../objects/deadline.ts";
import { readText } from "../../protocol/bounded-body.ts";
import { DAEMON_TOKEN_HEADER, PASSIVE_HEADER } from "../../protocol/daemon/control.ts";
import {
  type CallInput,
  type CallReply,
  type DaemonCall,
  type DaemonStream,
  daemonCalls,
} from "../../protocol/daemon/routes.ts";
import { errorBody, messageOf, PaddockError } from "../../protocol/errors.ts";
import { KIB, MIB } from "../../protocol/limits/units.ts";
import type { PausedTime } from "./paused-time.ts";
import type { Platform } from "./platform.ts";

/** What the daemon gets, past a time limit that it was given, to end the work and to say so. */
export const REPLY_GRACE_MS = 30_000;

const ERROR_BYTES = 64 * KIB;
const SMALL_REPLY_BYTES = 64 * KIB;
/** A reply is whole before its first byte is sent. One that stalls must not hold up those behind it. */
const LARGE_REPLY_MS = 10_000;
const DEFAULT_REPLY_BYTES = 4 * MIB;
const DEFAULT_TIMEOUT_MS = 60_000;

type Port = Pick<Platform, "daemonPort" | "largeReplies">;

interface CallOptions {
  readonly maxReplyBytes?: number;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

type CallArguments<Name extends DaemonCall> =
  CallInput<Name> extends undefined
    ? [input?: undefined, options?: CallOptions]
    : [input: CallInput<Name>, options?: CallOptions];

/** A stream's name, and what follows it. */
type StreamPath = `${DaemonStream}${"" | `/${string}` | `?${string}`}`;

interface ClientOptions {
  /** A passive client's requests do not keep the sandbox awake. */
  readonly passive: boolean;
  /** Told when the daemon cannot be reached, so that someone looks into why. */
  onUnreachable?(): void;
  /** A call's time limit leaves this out. */
  readonly pausedTime?: PausedTime;
}

/** Talks to one boot's daemon. Whatever comes back is untrusted: bounded, timed and validated. */
export class DaemonClient {
  readonly #platform: Port;
  readonly #token: string;
  readonly #options: ClientOptions;

  constructor(platform: Port, token: string, options: ClientOptions) {
    this.#platform = platform;
    this.#token = token;
    this.#options = options;
  }

  /** The daemon's reply as it is, whatever its status. Also opens WebSockets. */
  async send(path: DaemonCall | StreamPath, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set(DAEMON_TOKEN_HEADER, this.#token);
    if (this.#options.passive) headers.set(PASSIVE_HEADER, "1");
    try {
      return await this.#platform
        .daemonPort()
        .fetch(`http://container/${path}`, { ...init, headers, redirect: "manual" });
    } catch (cause) {
      throw this.#interrupted(cause);
    }
  }

  /** As `send`, but the daemon's error is thrown. The body is left to stream. */
  async fetch(path: DaemonCall | StreamPath, init: RequestInit = {}): Promise<Response> {
    const response = await this.send(path, init);
    if (response.status < 300 || response.status === 304) return response;
    throw await this.errorIn(response);
  }

  async errorIn(response: Response): Promise<PaddockError> {
    const { error } = await this.read(response, errorBody, ERROR_BYTES);
    // These speak of the Worker and of the caller's token, which the daemon knows nothing about.
    const code = error.code === "internal" || error.code === "unauthorized" ? "upstream_failed" : error.code;
    return PaddockError.fromBody({ error: { ...error, code } }, response.status);
  }

  /** A reply that has a WebSocket. */
  async openSocket(path: StreamPath): Promise<Response> {
    const response = await this.fetch(path, { headers: { upgrade: "websocket" } });
    if (response.webSocket) return response;
    await response.body?.cancel();
    throw unreadable(new Error("it is not a WebSocket"));
  }

  /** JSON in and out. */
  async call<Name extends DaemonCall>(
    name: Name,
    ...[input, options = {}]: CallArguments<Name>
  ): Promise<CallReply<Name>> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, maxReplyBytes = DEFAULT_REPLY_BYTES } = options;
    const startedAt = Date.now();
    const uncountedMs = (): number => this.#options.pausedTime?.since(startedAt) ?? 0;
    const exchange = async (deadline: AbortSignal): Promise<CallReply<Name>> => {
      const signal = options.signal ? AbortSignal.any([deadline, options.signal]) : deadline;
      const method = input === undefined ? "GET" : "POST";
      const response = await this.fetch(name, { method, body: JSON.stringify(input), signal });
      return (await this.read(response, daemonCalls[name].reply, maxReplyBytes)) as CallReply<Name>;
    };
    return inTime(timeoutMs, exchange, { uncountedMs }).catch((error: unknown) => {
      throw error instanceof PaddockError ? error : this.#interrupted(error);
    });
  }

  /** A reply's JSON. Large ones are read one at a time, as many at once would use up the object's memory. */
  async read<Schema extends z.ZodType>(
    response: Response,
    schema: Schema,
    maxBytes: number,
  ): Promise<z.output<Schema>> {
    const { headers, body } = response;
    const reading =
      !body || Number(headers.get("content-length") ?? maxBytes) <= SMALL_REPLY_BYTES
        ? readText(response, maxBytes)
        : this.#platform.largeReplies.runExclusive(() =>
            inTime(LARGE_REPLY_MS, (signal) =>
              readText({ headers, body: body.pipeThrough(new TransformStream(), { signal }) }, maxBytes),
            ),
          );
    const text = await reading.catch((cause: unknown) => {
      throw cause instanceof PaddockError ? unreadable(cause) : this.#interrupted(cause);
    });
    try {
      return schema.parse(text === "" ? undefined : JSON.parse(text));
    } catch (cause) {
      throw unreadable(cause);
    }
  }

  #interrupted(cause: unknown): PaddockError {
    this.#options.onUnreachable?.();
    const message = `The connection to the sandbox broke (${messageOf(cause)}), so the outcome is not known. Check the sandbox's record.`;
    return new PaddockError("interrupted", message, { cause });
  }
}

function unreadable(cause: unknown): PaddockError {
  return new PaddockError("upstream_failed", "The sandbox's daemon gave a reply that breaks the protocol.", { cause });
}
