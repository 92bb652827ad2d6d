import { RequestSize } from "../operations/request-size.ts";
import { readText } from "../protocol/bounded-body.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";

const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_OBJECT, OPEN_LIST, CLOSE_OBJECT, CLOSE_LIST] = Array.from(
  '"\\:,{[}]',
  (character) => character.charCodeAt(0),
);

/** A request's JSON body, or undefined for an empty one. One that is past a limit is refused before the rest is read. */
export async function readJson({ body, headers }: Request, maxBytes: number): Promise<unknown> {
  const text = await readText({ headers, body: body && measured(body) }, maxBytes);
  if (!/\S/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message may quote the body, and the body may hold a credential.
    const where = /at position .*/.exec(messageOf(error))?.[0];
    throw new PaddockError("invalid_argument", `The body is not valid JSON${where ? ` ${where}` : ""}.`);
  }
}

/** Passes JSON on while it counts its parts by their punctuation. Whether it is valid is left to the parser. */
async function* measured(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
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

  for await (const chunk of chunks) {
    measure(chunk);
    yield chunk;
  }
}
