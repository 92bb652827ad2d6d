import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import type { CallInput, CallReply, DaemonCall, DaemonStream } from "../src/protocol/daemon/routes.ts";
import { PaddockError } from "../src/protocol/errors.ts";

interface Exchange {
  readonly incoming: IncomingMessage;
  readonly outgoing: ServerResponse;
}

type Handler = (exchange: Exchange) => Promise<void>;
type UpgradeHandler = (request: IncomingMessage, socket: Duplex, head: Buffer) => Promise<void> | void;

type Eventually<Value> = Value | Promise<Value>;
type CallHandler<Name extends DaemonCall> = (
  input: CallInput<Name>,
  exchange: Exchange,
) => CallReply<Name>[] extends null[] ? Eventually<void> : Eventually<CallReply<Name>>;

/** The daemon's side of `protocol/daemon/routes.ts`. */
export class Routes {
  readonly #requests = new Map<string, Handler>();
  readonly #upgrades = new Map<string, UpgradeHandler>();
  readonly #deferred = new Map<string, () => Promise<void>>();
  #refusal: PaddockError | undefined;

  /** A request holds the sandbox awake until its reply ends, unless it is marked passive. */
  on<Name extends DaemonCall>(name: Name, handler: CallHandler<Name>): void {
    this.#requests.set(name, async (exchange) => {
      const input = exchange.incoming.method === "GET" ? undefined : await json(exchange.incoming);
      exchange.outgoing.end(JSON.stringify((await handler(input as CallInput<Name>, exchange)) ?? null));
    });
  }

  /** The handler writes the reply itself. */
  onStream(name: DaemonStream, handler: Handler): void {
    this.#requests.set(name, handler);
  }

  /** A WebSocket holds nothing awake by itself. */
  onUpgrade(name: DaemonStream, handler: UpgradeHandler): void {
    this.#upgrades.set(name, handler);
  }

  /** Runs `mount` at the first request whose path starts with one of `folders`, and again at the next if it failed. */
  defer(folders: readonly string[], mount: () => Promise<void>): void {
    let mounted: Promise<void> | undefined;
    const mountOnce = (): Promise<void> => {
      mounted ??= mount().catch((error: unknown) => {
        mounted = undefined;
        throw error;
      });
      return mounted;
    };
    for (const folder of folders) this.#deferred.set(folder, mountOnce);
  }

  /** Answers with `error` wherever there is no route. */
  refuseOthers(error: PaddockError): void {
    this.#refusal = error;
  }

  findRequest(request: IncomingMessage): Promise<Handler> {
    return this.#find(this.#requests, request);
  }

  findUpgrade(request: IncomingMessage): Promise<UpgradeHandler> {
    return this.#find(this.#upgrades, request);
  }

  async #find<Found>(handlers: Map<string, Found>, { url = "" }: IncomingMessage): Promise<Found> {
    const [, folder = "", leaf] = url.split(/[/?]/, 3);
    await this.#deferred.get(folder)?.();
    const handler = handlers.get(`${folder}/${leaf}`) ?? handlers.get(folder);
    if (handler) return handler;
    throw this.#refusal ?? new PaddockError("not_found", `The daemon has no route ${url.split("?", 1)[0]}.`);
  }
}
