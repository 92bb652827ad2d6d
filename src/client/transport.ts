import { errorBody, messageOf, PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import { OWNER_HEADER } from "../protocol/outline.ts";
import { type RouteOutline, WAKE_HEADER } from "../protocol/route.ts";
import { nodeSettings } from "./node-settings.ts";
import { toRequest, type WireRequest } from "./request.ts";

export interface ClientOptions {
  readonly url: string;
  readonly token: string;
  /** With the admin token, the owner to act as. */
  readonly owner?: string | undefined;
  /** How often a call that is safe to repeat is tried again, and a stream that broke is resumed. 3 unless given. */
  readonly retries?: number | undefined;
  /** In place of the global `fetch`, for example to call through a service binding. */
  readonly fetch?: ((url: URL, init: RequestInit) => Promise<Response>) | undefined;
  /** If false, reading files or a diff neither wakes a sandbox nor keeps it awake, and is refused while it sleeps. */
  readonly readsWake?: boolean | undefined;
}

export interface CallOptions {
  /** Aborting it ends the call or its stream with the signal's reason. Work that the server has begun may go on. */
  readonly signal?: AbortSignal | undefined;
}

export interface Call extends CallOptions {
  /** For a sandbox's route, its path includes `/v1/sandboxes/{sandbox}`. */
  readonly route: RouteOutline;
  readonly input: Record<string, unknown>;
}

/** The part of a `Response` that JSON needs. */
export type Reply = Pick<Response, "status" | "url" | "text"> & { readonly headers: Pick<Headers, "get"> };
export type Fetch<R extends Reply> = (url: URL, init: WireRequest["init"]) => Promise<R>;

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** Sends calls, turns every failure into a `PaddockError`, and repeats a call only if that cannot do its work twice. */
export class Transport {
  readonly options: ClientOptions;
  readonly retries: number;
  readonly #fetchJson: Fetch<Reply> | undefined;

  /** Calls that are JSON both ways go through `fetchJson`, if that is given. */
  constructor(options: ClientOptions, fetchJson?: Fetch<Reply>) {
    const { url, token } = options;
    if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
      throw new PaddockError("invalid_argument", "Paddock's URL must look like https://paddock.example.com.");
    }
    // `fetch` would refuse it too, but with the token in its message.
    if (typeof token !== "string" || /[^ -~]/.test(token.trim())) {
      throw new PaddockError("invalid_argument", "The token must be one line of printable ASCII.");
    }
    this.options = options;
    this.#fetchJson = fetchJson;
    this.retries = options.retries ?? 3;
  }

  /** The reply as it begins to arrive. */
  open(call: Call): Promise<Response> {
    return this.#send(call, this.#fetch, async (response) => response);
  }

  /** The reply's value. */
  json(call: Call): Promise<unknown> {
    const send = (call.route.body !== "bytes" && this.#fetchJson) || this.#fetch;
    return this.#send(call, send, async (reply) => (reply.status === 204 ? undefined : JSON.parse(await reply.text())));
  }

  readonly #fetch: Fetch<Response> = (url, init) => {
    // On Node this loads `fetch`, before which there is nothing for `nodeSettings` to find.
    const headers = new Headers(init.headers);
    return (this.options.fetch ?? fetch)(url, { ...init, ...nodeSettings(init), headers });
  };

  async #send<R extends Reply, T>(call: Call, send: Fetch<R>, read: (reply: R) => Promise<T>): Promise<T> {
    const { route, input, signal } = call;
    const keyed = takesIdempotencyKey(route) ? { ...input, idempotencyKey: input.idempotencyKey ?? randomId() } : input;
    const { url, init } = toRequest(this.options.url, route, keyed);
    const headers = { ...init.headers, ...identityHeaders(this.options) };
    if (this.options.readsWake === false && route.method === "GET") headers[WAKE_HEADER] = "false";
    for (let failures = 0; ; failures++) {
      try {
        const reply = await send(url, { ...init, headers, signal: signal ?? null });
        if (reply.status >= 400) throw await errorOf(reply);
        return await read(reply);
      } catch (cause) {
        signal?.throwIfAborted();
        const error = cause instanceof PaddockError ? cause : noAnswer(url, cause);
        if (failures >= this.retries || !mayRepeat(route, error)) throw error;
        await backOff(failures, signal);
      }
    }
  }
}

export function identityHeaders({ token, owner }: ClientOptions): Record<string, string> {
  return {
    authorization: `Bearer ${token.trim()}`,
    ...(owner !== undefined && { [OWNER_HEADER]: encodeURIComponent(owner) }),
  };
}

function takesIdempotencyKey(route: RouteOutline): boolean {
  return "idempotencyKey" in route.headers;
}

function mayRepeat(route: RouteOutline, error: PaddockError): boolean {
  if (route.method !== "GET" && !takesIdempotencyKey(route)) return false;
  // An interrupted call may have had its effect. An `idempotent` route forgets the key of a call that failed, so there a
  // repeat could do the work again. The other routes that take a key store it with what they make.
  return error.code === "unavailable" || (error.code === "interrupted" && !route.idempotent);
}

/** Waits longer after each failure. The time is partly random, so that clients do not all come back at once. */
export function backOff(failures: number, signal: AbortSignal | undefined): Promise<void> {
  const waitMs = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, waitMs);
    signal?.addEventListener("abort", end);
  });
}

async function errorOf(response: Reply): Promise<PaddockError> {
  const { status, url, headers } = response;
  const text = await response.text();
  const body = errorBody.safeParse(headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined);
  if (body.success) return PaddockError.fromBody(body.data, status);
  const { origin } = new URL(url);
  if (status === 413) return new PaddockError("too_large", `The request is larger than the proxy at ${origin} takes.`);
  return new PaddockError("unavailable", `${origin} answered ${status}, and not as Paddock does.`);
}

function noAnswer({ origin }: URL, cause: unknown): PaddockError {
  return new PaddockError("unavailable", `No answer came from Paddock at ${origin} (${deepestMessage(cause)}).`, {
    cause,
  });
}

/** Node says only "fetch failed", and keeps the reason further down. */
function deepestMessage(error: unknown): string {
  const inner = error instanceof AggregateError ? error.errors[0] : error instanceof Error && error.cause;
  return (inner && deepestMessage(inner)) || messageOf(error);
}
