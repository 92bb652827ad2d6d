import type { Permit } from "../policy/decide.ts";
import { connectionAskedFor } from "../policy/provider-fetches.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { AskedModel } from "./asked-model.ts";
import { bytePipe, statedLength } from "./counting.ts";
import { JsonScanner } from "./json-scanner.ts";
import { discard } from "./refusals.ts";
import { UsageOption } from "./usage-option.ts";

type Terms = Pick<Permit, "metered" | "providerFetches">;

/** Options with which a provider answers at once, and does the work where the meter cannot see it. */
const BACKGROUND_OPTION = /^(background|deferred)$/;

/**
 * Sends a request to a model provider, unless it tells the provider to connect to another host, or would escape a budget.
 * The body is checked as it passes, and broken off before the part that is refused.
 */
export async function sendGuarded(
  request: Request,
  terms: Terms,
  send: (request: Request) => Promise<Response>,
  asked: AskedModel,
): Promise<Response> {
  const source = request.body;
  const format = terms.metered?.format;
  const canHideUsage = format === "openai-chat" || format === "openai-responses";
  if (!source || (terms.providerFetches && !canHideUsage)) return send(request);
  if (request.headers.has("content-encoding")) {
    await discard(source);
    throw refused("it is compressed, so it cannot be checked.");
  }
  const usageOption = format === "openai-chat" ? new UsageOption() : undefined;
  const stated = statedLength(request);
  const { readable, writable } = bytePipe(stated === undefined ? undefined : stated + (usageOption?.bytes ?? 0));
  const breakOff = new AbortController();
  const checked = new Request(request, { body: readable, signal: breakOff.signal });
  // The provider must read it as the guard did, and not as a form or in another character set.
  checked.headers.set("content-type", "application/json");
  // The pipe states the new length.
  if (usageOption) checked.headers.delete("content-length");

  const writer = writable.getWriter();
  const { promise: refusal, resolve } = Promise.withResolvers<PaddockError>();
  void pass(source, writer, terms, usageOption, asked).catch(async (error: unknown) => {
    if (error instanceof SyntaxError) resolve(refused(`${error.message}, so it cannot be checked.`));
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

async function pass(
  source: ReadableStream<Uint8Array>,
  writer: WritableStreamDefaultWriter,
  terms: Terms,
  usageOption: UsageOption | undefined,
  asked: AskedModel,
): Promise<void> {
  const scanner = new JsonScanner(
    (keys, value) => {
      check(keys, value, terms);
      usageOption?.note(keys, value);
      if (value !== true) asked.onValue(keys, value);
    },
    (keys, spelling) => usageOption?.noteKey(keys, spelling),
  );
  for await (const chunk of source.values({ preventCancel: true })) {
    scanner.feed(chunk);
    await writer.write(usageOption && scanner.isClosed ? usageOption.addTo(chunk) : chunk);
  }
  if (usageOption) await writer.write(usageOption.padding());
  asked.onEnd();
  await writer.close();
}

function check(keys: readonly string[], value: string | true, { metered, providerFetches }: Terms): void {
  if (metered?.hasBudget && keys.length === 1 && BACKGROUND_OPTION.test(keys[0] ?? "")) {
    throw refused("a call in the background cannot be metered, and this sandbox has a budget.");
  }
  const asked = !providerFetches && connectionAskedFor(keys, value, metered?.format);
  if (!asked) return;
  const advice = `To allow it, set "providerFetches": true in the provider's egress rule.`;
  throw refused(`${asked} would make the provider connect to another host. ${advice}`);
}

/** A 400, which no agent retries or takes for a bad key. */
function refused(why: string): PaddockError {
  return new PaddockError("invalid_argument", `Paddock refused this request to a model provider: ${why}`);
}
