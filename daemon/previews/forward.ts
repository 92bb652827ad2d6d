import { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders, request, ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { FROM_APP_HEADER, OWN_HEADERS } from "../../src/protocol/daemon/previews.ts";
import type { DaemonStream } from "../../src/protocol/daemon/routes.ts";
import { messageOf, PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { passBody } from "../end-mark.ts";
import type { Visit } from "./visits.ts";

const VISIT_PATH: `/${DaemonStream}` = "/previews/visit";
/** A server that was told "localhost" may have taken either. */
const LOOPBACK = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];
const HOP_BY_HOP = /^(connection|keep-alive|proxy-connection|te|trailer|transfer-encoding|upgrade|expect)$/;

interface Answer {
  readonly reply: IncomingMessage;
  /** Present if the app agreed to an upgrade. */
  readonly upgraded?: { readonly socket: Socket; readonly head: Buffer };
}

/** Passes a request to the app, and resolves once its reply is flowing back. */
export async function forward(visit: Visit, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const call = dial(visit, incoming, incoming.headers["transfer-encoding"] ? { "transfer-encoding": "chunked" } : {});
  passBody(incoming, call);
  sendReply((await answerTo(call, visit)).reply, outgoing);
}

/** As `forward`. If the app agrees to the upgrade, bytes then pass both ways unread. */
export async function forwardUpgrade(
  begin: () => Visit,
  incoming: IncomingMessage,
  socket: Duplex,
  head: Buffer,
): Promise<void> {
  const outgoing = new ServerResponse(incoming).setHeader("connection", "close").once("finish", () => socket.end());
  outgoing.assignSocket(socket as Socket);
  socket.on("drain", () => outgoing.emit("drain")).once("end", () => socket.end());
  try {
    const visit = begin();
    const upgrade = { connection: "Upgrade", upgrade: incoming.headers.upgrade };
    const { reply, upgraded } = await answerTo(dial(visit, incoming, upgrade).end(), visit);
    if (!upgraded) return sendReply(reply, outgoing);
    outgoing.writeHead(101, { ...endToEnd(reply), ...upgrade, [FROM_APP_HEADER]: "1" }).flushHeaders();
    socket.unshift(head);
    upgraded.socket.unshift(upgraded.head);
    pipeline(socket, upgraded.socket, socket, () => socket.destroy());
  } catch (cause) {
    const error = PaddockError.from(cause) ?? new PaddockError("upstream_failed", messageOf(cause));
    outgoing.statusCode = error.status;
    outgoing.end(JSON.stringify(error.toBody()));
  }
}

function dial({ port, signal }: Visit, incoming: IncomingMessage, hop: OutgoingHttpHeaders): ClientRequest {
  return request({
    method: incoming.method,
    path: incoming.url?.slice(VISIT_PATH.length),
    headers: { ...endToEnd(incoming), ...hop, host: incoming.headers["x-forwarded-host"] as string },
    maxHeaderSize: 64 * 1024,
    createConnection: () =>
      connect({
        host: "localhost",
        port,
        signal,
        noDelay: true,
        autoSelectFamily: true,
        lookup: (_host, _options, found) => found(null, LOOPBACK),
      }),
  });
}

function answerTo(call: ClientRequest, { port, signal }: Visit): Promise<Answer> {
  // Word that a visitor has given up does not always get here, and the wait holds the sandbox awake.
  let deadline: NodeJS.Timeout | undefined;
  const startWaiting = (): void => {
    deadline = setTimeout(() => call.destroy(new Error(`none in ${limits.previewReplyMs} ms`)), limits.previewReplyMs);
  };
  call.once("finish", startWaiting);
  return new Promise<Answer>((resolve, reject) => {
    call.on("upgrade", (reply, socket, head) => resolve({ reply, upgraded: { socket, head } }));
    call.on("response", (reply) => resolve({ reply }));
    call.on("error", (error: NodeJS.ErrnoException) => {
      const message =
        error.code === "ECONNREFUSED"
          ? `Nothing is listening on port ${port} in the sandbox. Start the server, and reload. A sleep ends all servers.`
          : `The server on port ${port} gave no HTTP reply (${error.message}).`;
      reject(signal.aborted ? signal.reason : new PaddockError("upstream_failed", message));
    });
  }).finally(() => {
    call.off("finish", startWaiting);
    clearTimeout(deadline);
  });
}

function sendReply(reply: IncomingMessage, outgoing: ServerResponse): void {
  const status = Number(reply.statusCode);
  if (status < 200 || status > 599) throw new PaddockError("upstream_failed", `The app gave the status ${status}.`);
  // Flushed, as a stream's first byte may be long in coming.
  outgoing.writeHead(status, { ...endToEnd(reply), [FROM_APP_HEADER]: "1" }).flushHeaders();
  reply.on("error", () => outgoing.destroy()).pipe(outgoing);
}

function endToEnd({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const kept = Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !OWN_HEADERS.test(name));
  return Object.fromEntries(kept);
}
