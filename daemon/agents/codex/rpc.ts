import {
  createJSONRPCSuccessResponse,
  JSONRPC,
  JSONRPCClient,
  JSONRPCServer,
  JSONRPCServerAndClient,
} from "json-rpc-2.0";
import type * as z from "zod";
import type { CliProcess } from "../cli-process.ts";

interface Handlers {
  onNotification(method: string, params: unknown): void;
  onRequest(method: string, params: unknown): Promise<unknown>;
  /** A line or a notification could not be understood, so what it said is lost. */
  onFault(error: unknown): void;
}

/** JSON-RPC with `codex app-server`, one message a line. A refused request throws `JSONRPCErrorException`. */
export class Rpc {
  readonly #peer: JSONRPCServerAndClient;

  constructor({ stdin, stdout }: Pick<CliProcess, "stdin" | "stdout">, handlers: Handlers) {
    const server = new JSONRPCServer();
    server.handleMethodNotFound = async ({ id, method, params }) => {
      if (id !== undefined) return createJSONRPCSuccessResponse(id, await handlers.onRequest(method, params));
      try {
        handlers.onNotification(method, params);
      } catch (error) {
        handlers.onFault(error);
      }
      return null;
    };
    this.#peer = new JSONRPCServerAndClient(server, new JSONRPCClient((message) => void stdin.write(toLine(message))));

    // Not `readline`, which also ends a line at U+2028.
    let partial = "";
    stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) this.#receive(line).catch(handlers.onFault);
    });
  }

  async request<Result extends z.ZodType>(method: string, params: object, result: Result): Promise<z.output<Result>> {
    return result.parse(await this.#peer.request(method, params));
  }

  notify(method: string): void {
    this.#peer.notify(method, undefined);
  }

  async #receive(line: string): Promise<void> {
    // Codex leaves the version out.
    await this.#peer.receiveAndSend({ ...JSON.parse(line), jsonrpc: JSONRPC });
  }
}

/** Codex never answers a line that holds half of a surrogate pair. */
function toLine(message: unknown): string {
  return `${JSON.stringify(message, (_, value) => (typeof value === "string" ? value.toWellFormed() : value))}\n`;
}
