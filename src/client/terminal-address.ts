import { sandboxOutlines, TERMINAL_PROTOCOL } from "../protocol/outline.ts";
import { toRequest } from "./request.ts";
import { type ClientOptions, identityHeaders } from "./transport.ts";

export interface SocketAddress {
  readonly url: string;
  /** For a WebSocket that cannot set headers, such as a browser's. They carry the token, but not `owner`. */
  readonly protocols: string[];
  /** For one that can, such as that of the `ws` package. */
  readonly headers: Record<string, string>;
}

export function terminalAddress(options: ClientOptions, sandbox: string, id: string): SocketAddress {
  const { url } = toRequest(options.url, sandboxOutlines.attachTerminal, { sandbox, id });
  return {
    url: url.href.replace(/^http/, "ws"),
    protocols: [TERMINAL_PROTOCOL, `bearer.${options.token.trim()}`],
    headers: identityHeaders(options),
  };
}
