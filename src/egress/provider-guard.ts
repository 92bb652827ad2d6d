import { isCallersData, wayOut } from "../policy/provider-fetches.ts";
import { PaddockError } from "../protocol/errors.ts";
import { bytePipe, statedLength } from "./counting.ts";
import { JsonScanner } from "./json-scanner.ts";
import { discard } from "./refusals.ts";

/**
 * Sends a request to a model provider, unless it tells the provider to connect to another host.
 * The body is checked as it passes, and broken off before the part that is refused.
 */
export async function sendGuarded(request: Request, send: (request: Request) => Promise<Response>): Promise<Response> {
  const source = request.body;
  if (!source) return send(request);
  if (request.headers.has("content-encoding")) {
    await discard(source);
    throw refused("it is compressed, so it cannot be checked");
  }
  const { readable, writable } = bytePipe(statedLength(request));
  const breakOff = new AbortController();
  const checked = new Request(request, { body: readable, signal: breakOff.signal });
  // The provider must read it as the guard did, and not as a form or in another character set.
  checked.headers.set("content-type", "application/json");

  const writer = writable.getWriter();
  const { promise: refusal, resolve } = Promise.withResolvers<PaddockError>();
  void pass(source, writer).catch(async (error: unknown) => {
    if (error instanceof SyntaxError) resolve(refused(error.message));
    else if (error instanceof PaddockError) resolve(error);
    // Any other failure is a broken connection, which `send` reports. Without the signal, the runtime logs a crash.
    breakOff.abort();
    await Promise.allSettled([writer.abort(error)]);
  });
  const outcome = await Promise.race([refusal, send(checked)]);
  if (!(outcome instanceof PaddockError)) return outcome;
  await discard(source);
  throw outcome;
}

async function pass(source: ReadableStream<Uint8Array>, writer: WritableStreamDefaultWriter): Promise<void> {
  const scanner = new JsonScanner((keys, value) => {
    const way = wayOut(keys, value);
    if (way && !isCallersData(keys)) throw refused(`${way} would make the provider connect to another host`);
  });
  for await (const chunk of source.values({ preventCancel: true })) {
    scanner.feed(chunk);
    await writer.write(chunk);
  }
  await writer.close();
}

/** A 400, which neither agent retries or takes for a bad key. */
function refused(why: string): PaddockError {
  const advice = `To allow it, set "providerFetches": true in the provider's egress rule.`;
  return new PaddockError("invalid_argument", `Paddock refused this request to a model provider: ${why}. ${advice}`);
}
