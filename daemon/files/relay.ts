import { type IncomingMessage, type OutgoingHttpHeaders, request, type ServerResponse } from "node:http";
import { readText } from "../../src/protocol/bounded-body.ts";
import { type ErrorCode, errorBody, messageOf, PaddockError } from "../../src/protocol/errors.ts";
import { KIB } from "../../src/protocol/limits/units.ts";
import { passBody } from "../end-mark.ts";
import type { HelperProcess } from "./helper-process.ts";

// The agent can take the helper over, so this is all that the helper is allowed to say.
const STATUSES = new Set([200, 204, 206, 304]);
const HEADERS = { "content-length": /^\d+$/, "content-range": /^bytes \d+-\d+\/\d+$/, etag: /^"[0-9a-f]{64}"$/ };
const ERROR_BYTES = 64 * KIB;
const ERRORS = new Set<ErrorCode>([
  "invalid_argument",
  "invalid_path",
  "not_a_directory",
  "is_a_directory",
  "path_escape",
  "permission_denied",
  "not_found",
  "conflict",
  "too_large",
  "range_not_satisfiable",
  "unsupported",
  "limit_exceeded",
  "internal",
  "unavailable",
  "disk_full",
]);

/** A browser must never take a workspace's file for a page of the API's origin. */
const INERT = {
  "content-type": "application/octet-stream",
  "x-content-type-options": "nosniff",
  "cache-control": "private, no-cache, no-transform",
};

/** Passes one call on, and resolves once its reply is flowing. A break on either side breaks the other. */
export async function relay(
  helper: Pick<HelperProcess, "address" | "end">,
  { incoming, outgoing }: { incoming: IncomingMessage; outgoing: ServerResponse },
  silenceMs: number,
): Promise<void> {
  const call = request({ ...(await helper.address), method: "POST", path: incoming.url, timeout: silenceMs });
  const replied = Promise.withResolvers<IncomingMessage>();
  call.on("response", replied.resolve).on("error", replied.reject);
  call.on("timeout", () => {
    // With the whole request in its hands, the silence is the helper's and not the caller's.
    const stuck = incoming.complete && !outgoing.headersSent;
    call.destroy(new PaddockError("timed_out", `The file call moved no byte for ${silenceMs} ms, and was ended.`));
    if (stuck) void helper.end();
  });
  // Harmless after a whole exchange, whose connection has gone back to the pool by then.
  outgoing.once("close", () => call.destroy());
  if (outgoing.closed) call.destroy();
  passBody(incoming, call);

  try {
    const reply = await replied.promise;
    if (!STATUSES.has(Number(reply.statusCode))) throw await refusal(reply);
    outgoing.writeHead(Number(reply.statusCode), { ...INERT, ...allowedHeaders(reply) });
    reply.on("error", () => outgoing.destroy()).pipe(outgoing);
  } catch (error) {
    if (error instanceof PaddockError) throw error;
    const message = `The sandbox's file helper was ended (${messageOf(error)}), so the outcome is not known. The next call starts another.`;
    throw new PaddockError("interrupted", message);
  }
}

function allowedHeaders({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const allowed = Object.entries(HEADERS).filter(([name, form]) => form.test(String(headers[name])));
  return Object.fromEntries(allowed.map(([name]) => [name, headers[name]]));
}

async function refusal(reply: IncomingMessage): Promise<PaddockError> {
  const body = errorBody.parse(JSON.parse(await readText({ body: reply }, ERROR_BYTES)));
  if (!ERRORS.has(body.error.code)) throw new Error("it broke the protocol");
  return PaddockError.fromBody(body, Number(reply.statusCode));
}
