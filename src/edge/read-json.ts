import { inTime } from "../objects/deadline.ts";
import { RequestSize } from "../operations/request-size.ts";
import { readText } from "../protocol/bounded-body.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_OBJECT, OPEN_LIST, CLOSE_OBJECT, CLOSE_LIST] = Array.from(
  '"\\:,{[}]',
  (character) => character.charCodeAt(0),
);

/** A request's JSON body, or undefined for an empty one. One that is past a limit is refused without being parsed. */
export async function readJson({ body, headers }: Request, maxBytes: number): Promise<unknown> {
  if (!body) return undefined;
  const text = await readText({ headers, body: withinSizeLimits(body) }, maxBytes).catch(async (error: unknown) => {
    await drain(body);
    throw error;
  });
  if (!/\S/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message may quote the body, and the body may hold a credential.
    const where = /at position .*/.exec(messageOf(error))?.[0];
    throw new PaddockError("invalid_argument", `The body is not valid JSON${where ? ` ${where}` : ""}.`);
  }
}

/** Reads the rest of a refused body. A client that is cut off while it still sends would see only a broken connection. */
async function drain(body: ReadableStream): Promise<void> {
  // If the rest is slow or breaks, the refusal is sent all the same.
  await Promise.allSettled([
    inTime(limits.refusedRequestMs, (signal) => body.pipeTo(new WritableStream(), { signal })),
  ]);
}

/** Passes JSON through, and throws once it has too many fields, values or levels. The parser says whether it is valid. */
async function* withinSizeLimits(body: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const size = new RequestSize();
  let inString = false;
  let escaped = false;

  function measure(chunk: Uint8Array): void {
    for (const byte of chunk) {
      if (escaped) escaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) escaped = byte === BACKSLASH;
      else if (byte === COLON) size.field();
      else if (byte === COMMA) size.value();
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) size.leave();
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        size.enter();
        size.value();
      }
    }
  }

  for await (const chunk of body.values({ preventCancel: true })) {
    measure(chunk);
    yield chunk;
  }
}
