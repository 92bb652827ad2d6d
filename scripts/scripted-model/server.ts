import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { WIRE_FORMATS, type WireFormat, wireFormat } from "../../src/protocol/providers.ts";
import { inWords } from "./agent-tools.ts";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { gemini } from "./gemini.ts";
import { openai } from "./openai.ts";
import { type Dialect, type ModelCall, type Move, nextStep, type Step } from "./script.ts";

const DIALECTS: Record<WireFormat, Dialect> = {
  "anthropic-messages": anthropic,
  "openai-responses": openai,
  "openai-chat": chat,
  gemini,
};

export interface ScriptedModel {
  /** The `upstream` for a provider's rule. Any path may follow, as with a gateway. */
  readonly url: string;
  /** Every model request so far. */
  readonly calls: readonly ModelCall[];
  /** Plays `steps` when a prompt holds `cue`. With no step left, it says "Done.". */
  on(cue: string, ...steps: Step[]): void;
  close(): Promise<void>;
}

/**
 * A model that follows a script, in every wire format, on loopback. It rejects a key that holds the word "wrong".
 *
 * @example
 * const model = await startScriptedModel();
 * model.on("Fix the test", { run: "npm test" }, { say: "It passes now." });
 */
export async function startScriptedModel({ withoutCue = "Done." } = {}): Promise<ScriptedModel> {
  const scripts = new Map<string, Step[]>();
  const calls: ModelCall[] = [];

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, url: path = "" } = request;
    const { pathname } = new URL(path, "http://model");
    const key =
      (headers["x-api-key"] ?? headers["x-goog-api-key"])?.toString() ?? headers.authorization?.replace(/^Bearer /, "");
    const isWrongKey = key?.includes("wrong") === true;
    if (request.method === "GET" && /\/(models|key)$/.test(pathname)) {
      const { wrongKey } = "x-goog-api-key" in headers ? gemini : chat;
      return isWrongKey ? answer(response, wrongKey.status, wrongKey.body) : answer(response, 200, { data: [] });
    }
    const format = wireFormat.options.find((each) => WIRE_FORMATS[each].calls.test(pathname));
    if (request.method !== "POST" || !format) return refuse(response, { status: 404 });
    const dialect = DIALECTS[format];
    const body = await text(request);
    const parsed = JSON.parse(body);
    const model = /\/models\/([^/]+):/.exec(pathname)?.[1] ?? parsed.model;
    const call = {
      provider: dialect.provider,
      format,
      path,
      headers,
      key,
      body,
      model,
      heard: isWrongKey ? [] : dialect.heard(parsed),
    };
    calls.push(call);
    if (isWrongKey) return answer(response, dialect.wrongKey.status, dialect.wrongKey.body);

    const step = nextStep(scripts, call.heard) ?? { say: withoutCue };
    const chosen = typeof step === "function" ? await step(call) : step;
    if ("status" in chosen) return refuse(response, chosen);
    const move = inWords(chosen, call);
    const wantsStream = parsed.stream === true || pathname.endsWith(":streamGenerateContent");
    if (dialect.whole && !wantsStream) return answer(response, 200, await dialect.whole(move, call));
    // Gemini streams one JSON array unless it is asked for events.
    if (format === "gemini" && !path.includes("alt=sse"))
      return answer(response, 200, await Array.fromAsync(dialect.events(move, call)));
    response.writeHead(200, { "content-type": "text/event-stream" });
    for await (const event of dialect.events(move, call)) {
      if (typeof event === "string") response.write(`data: ${event}\n\n`);
      else response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${jsonIn(format, event)}\n\n`);
    }
    response.end();
  }

  const server = createServer((request, response) => {
    respond(request, response).catch((error: Error) => {
      console.error(error);
      response.destroy(error);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    on: (cue, ...steps) => void scripts.set(cue, steps),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** Google's own client cannot read an event with a bare U+2028 or U+2029 in it. */
function jsonIn(format: WireFormat, event: object): string {
  const json = JSON.stringify(event);
  return format === "gemini" ? json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029") : json;
}

function refuse(response: ServerResponse, { status, code, headers }: Extract<Move, { status: number }>): void {
  const error = { type: "api_error", code, message: "The scripted model refuses." };
  answer(response, status, { type: "error", error }, headers);
}

function answer(response: ServerResponse, status: number, body: object, headers?: Record<string, string>): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}
