import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, request } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { UsageReader } from "../../../src/metering/usage-reader.ts";
import { messageOf } from "../../../src/protocol/errors.ts";
import { MIB } from "../../../src/protocol/limits/units.ts";
import { type ModelEndpoint, WIRE_FORMATS } from "../../../src/protocol/providers.ts";
import { EGRESS_CA } from "../../toolchains/trust.ts";
import { type ProviderError, providerFailure, RETRY_WAITS_MS } from "../provider-error.ts";
import type { Turn } from "../turn.ts";

const BODY_BYTES = 64 * MIB;
const LONGEST_WAIT_MS = 60_000;

/**
 * Passes a CLI's model calls on from a loopback port. The protocol has no way to tell of a provider's status or of a
 * retry, and each CLI counts usage in its own way or not at all. Here they are the same for every CLI. The calls then
 * leave through egress like any other, so the key, the guard and the budget are still outside the container.
 */
export class ModelRelay {
  /** Without one, calls are refused: an agent works only during a turn. */
  turn: Turn | undefined;
  /** Why the provider refused the latest call, if it did. */
  refusal: ProviderError | undefined;
  hasAnswered = false;
  readonly #endpoint: ModelEndpoint;
  readonly #passesRefusals: boolean;
  readonly #agent = new Agent({ keepAlive: true, ca: readFileSync(EGRESS_CA) });
  readonly #calls = new Set<Promise<unknown>>();
  readonly #server = createServer((call, reply) => {
    const passing = this.#pass(call, reply).catch((error: Error) => reply.destroy(error));
    this.#calls.add(passing);
    void passing.finally(() => this.#calls.delete(passing));
  });

  constructor(endpoint: ModelEndpoint, { passesRefusals }: { passesRefusals: boolean }) {
    this.#passesRefusals = passesRefusals;
    this.#endpoint = endpoint;
  }

  /** Resolves with its port. */
  async listen(): Promise<number> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return (this.#server.address() as AddressInfo).port;
  }

  close(): void {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  /** A CLI may end its turn before the last bytes of a reply, which hold the usage. */
  async settled(): Promise<void> {
    await Promise.race([Promise.all(this.#calls), delay(1000)]);
  }

  async #pass(call: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { turn } = this;
    const { basePath } = WIRE_FORMATS[this.#endpoint.format];
    if (!turn || !call.url?.startsWith(`${basePath}/`)) return void reply.writeHead(turn ? 404 : 403).end();
    // The CLI is about to be interrupted, which ends this call.
    if (turn.isStopped) return;
    const url = this.#endpoint.baseUrl + call.url.slice(basePath.length);
    const body = await readBounded(call);
    const gone = new AbortController();
    reply.once("close", () => gone.abort());
    const { host: _, "transfer-encoding": __, ...given } = call.headers;
    const headers = { ...given, "accept-encoding": "identity", "content-length": body.length };
    const send = async (): Promise<IncomingMessage> => {
      const sent = request(url, { method: call.method, headers, agent: this.#agent, signal: gone.signal }).end(body);
      // A later error shows on the answer too.
      return new Promise((resolve, reject) => sent.on("response", resolve).on("error", reject));
    };

    for (const waitMs of [...RETRY_WAITS_MS, undefined]) {
      const answer = await send().catch(messageOf);
      gone.signal.throwIfAborted();
      const status = typeof answer === "string" ? undefined : answer.statusCode;
      if (typeof answer !== "string" && status === 200) return this.#stream(answer, reply, turn);
      const detail = typeof answer === "string" ? answer : String(await readBounded(answer));
      const said = typeof answer === "string" ? {} : answer.headers;
      this.refusal = { status, detail };
      const isFinal = status !== undefined && status < 500 && ![401, 408, 429].includes(status);
      // The CLI may know what to do, as when its context is full.
      if (isFinal && this.#passesRefusals)
        return void reply.writeHead(status, { "content-type": said["content-type"] ?? "text/plain" }).end(detail);
      if (isFinal || waitMs === undefined || said["x-should-retry"] === "false")
        return turn.stop(providerFailure(this.refusal));
      turn.retrying(this.refusal);
      const askedMs = Math.min(Number(said["retry-after"]) * 1000 || 0, LONGEST_WAIT_MS);
      await Promise.race([delay(Math.max(waitMs, askedMs)), turn.stopped]);
      if (turn.isStopped) return;
    }
  }

  async #stream(answer: IncomingMessage, reply: ServerResponse, turn: Turn): Promise<void> {
    this.refusal = undefined;
    this.hasAnswered = true;
    const usage = new UsageReader();
    reply.writeHead(200, { "content-type": answer.headers["content-type"] ?? "text/event-stream" });
    try {
      await pipeline(
        answer.on("data", (chunk: Buffer) => usage.feed(chunk)),
        reply,
      );
    } finally {
      usage.end();
      for (const { inputTokens, cacheReadTokens: cachedInputTokens = 0, outputTokens } of usage.uses)
        if (inputTokens + outputTokens > 0) turn.used({ inputTokens, cachedInputTokens, outputTokens });
    }
  }
}

async function readBounded(stream: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > BODY_BYTES) throw new Error(`A model call is over ${BODY_BYTES} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
