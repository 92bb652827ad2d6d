import { timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { DAEMON_TOKEN_HEADER, PASSIVE_HEADER } from "../src/protocol/daemon/control.ts";
import { messageOf, PaddockError } from "../src/protocol/errors.ts";
import { ClosingResponse } from "./closing-response.ts";
import type { Daemon } from "./feature.ts";
import type { Routes } from "./routes.ts";

/** The agent can reach the port too, and must not use up the daemon's descriptors by sitting on it. */
const UNAUTHENTICATED_MS = 5000;

export function createDaemonServer(token: string, { routes, activity }: Pick<Daemon, "routes" | "activity">): Server {
  const expected = Buffer.from(token);

  function admit({ headers, socket }: IncomingMessage): boolean {
    const given = Buffer.from(String(headers[DAEMON_TOKEN_HEADER]));
    const admitted = given.length === expected.length && timingSafeEqual(given, expected);
    if (admitted) socket.setTimeout(0);
    return admitted;
  }

  // An upload may take any time, and the object reuses its connections for as long as it likes.
  const server = createServer(
    { ServerResponse: ClosingResponse, requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 64 * 1024 },
    (request, response) => {
      if (!admit(request)) return void response.writeHead(401, { connection: "close" }).end();
      if (!request.headers[PASSIVE_HEADER]) response.once("close", activity.hold());
      void serve(routes, request, response);
    },
  );
  server.on("connection", (socket) => socket.setTimeout(UNAUTHENTICATED_MS));
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    if (!admit(request)) return void socket.end("HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n\r\n");
    routes
      .findUpgrade(request)
      .then((handler) => handler(request, socket, head))
      .catch((error: unknown) => refuseUpgrade(socket, explain(error)));
  });
  return server;
}

async function serve(routes: Routes, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  try {
    const handler = await routes.findRequest(incoming);
    await handler({ incoming, outgoing });
  } catch (cause) {
    const error = explain(cause);
    // A reply that has begun can only be broken off, so that it does not pass for whole.
    if (outgoing.headersSent) return void outgoing.destroy();
    outgoing.statusCode = error.status;
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify(error.toBody()));
  }
}

function refuseUpgrade(socket: Duplex, error: PaddockError): void {
  const body = JSON.stringify(error.toBody());
  const head = `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}\r\nConnection: close`;
  socket.end(`${head}\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function explain(error: unknown): PaddockError {
  const known = PaddockError.from(error);
  if (!known) console.error(error);
  return known ?? new PaddockError("internal", `The daemon failed: ${messageOf(error)}`);
}
