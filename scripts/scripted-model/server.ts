import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { anthropic } from "./anthropic.ts";
import { openai } from "./openai.ts";
import { type ModelCall, type Move, nextStep, type Step } from "./script.ts";

export interface ScriptedModel {
  /** The `upstream` for the `anthropic` and `openai` rules. Any path may follow, as with a gateway. */
  readonly url: string;
  /** Every model request so far. */
  readonly calls: readonly ModelCall[];
  /** Plays `steps` when a prompt holds `cue`. With no step left, it says "Done.". */
  on(cue: string, ...steps: Step[]): void;
  close(): Promise<void>;
}

/**
 * A model that follows a script, behind Anthropic's and OpenAI's streaming APIs, on loopback.
 *
 * @example
 * const model = await startScriptedModel();
 * model.on("Fix the test", { run: "npm test" }, { say: "It passes now." });
 */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const scripts = new Map<string, Step[]>();
  const calls: ModelCall[] = [];

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, url: path = "" } = request;
    const endpoint = /\/(messages|responses)(\?|$)/.exec(path)?.[1];
    if (request.method !== "POST" || !endpoint) return refuse(response, { status: 404 });
    const [provider, dialect] =
      endpoint === "messages" ? (["anthropic", anthropic] as const) : (["openai", openai] as const);
    const body = await text(request);
    const parsed = JSON.parse(body);
    const key = headers["x-api-key"]?.toString() ?? headers.authorization?.replace(/^Bearer /, "");
    const call = { provider, path, headers, key, body, model: parsed.model, heard: dialect.heard(parsed) };
    calls.push(call);

    const step = nextStep(scripts, call.heard);
    const move = typeof step === "function" ? await step(call) : step;
    if ("status" in move) return refuse(response, move);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for await (const event of dialect.events(move, call))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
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

function refuse(response: ServerResponse, { status, code, headers }: Extract<Move, { status: number }>): void {
  const error = { type: "api_error", code, message: "The scripted model refuses." };
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ type: "error", error }));
}
