import { Buffer } from "node:buffer";
import { KIB } from "../protocol/limits/units.ts";
import { counted, type Filter, statedLength } from "./counting.ts";

const MARK = "[redacted]";
/** Anything shorter is no secret, and would be found all over a reply. */
const SHORTEST_SECRET = 4;
/** A successful reply is someone's data, in which a shorter text could appear by chance. */
const SHORTEST_IN_SUCCESS = 16;
/** A reply this small is read whole, since setting up a stream would be the slowest step of handling it. */
const READ_WHOLE_BYTES = 16 * KIB;
const TEXT = /^text\/|json|xml|yaml|javascript|urlencoded/i;

/** Takes secrets out of a reply's headers and body. A successful reply that is not text, such as a git pack, is left alone. */
export async function redact(response: Response, spellings: readonly string[]): Promise<Response> {
  const secrets = [...new Set(spellings)]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  const headers = new Headers();
  for (const [name, value] of response.headers) headers.append(name, without(secrets, value));
  const init = { status: response.status, statusText: without(secrets, response.statusText), headers };
  if (response.webSocket) return new Response(null, { ...init, webSocket: response.webSocket });

  const { ok, body } = response;
  const encoding = headers.get("content-encoding") ?? "identity";
  // The runtime undoes these encodings when a body is read. In any other, a secret would pass unseen.
  const isReadable = /^(identity|gzip|br)$/.test(encoding);
  const sought = ok ? secrets.filter((secret) => secret.length >= SHORTEST_IN_SUCCESS) : secrets;
  const isSearched = !ok || (sought.length > 0 && isReadable && TEXT.test(headers.get("content-type") ?? "text/plain"));
  if (!body || !isSearched) return new Response(body, init);

  // A success keeps its length, by which its reader knows that it is whole.
  const length = ok && encoding === "identity" ? statedLength(response) : undefined;
  headers.delete("content-encoding");
  if (length === undefined) headers.delete("content-length");
  if (!isReadable)
    return new Response("Paddock withheld this error's body, as it could not read its encoding.\n", init);
  if (length === undefined || length > READ_WHOLE_BYTES)
    return new Response(counted(body, { length, ...cleaning(sought, ok) }).body, init);
  return new Response(await cleanedWhole(response, sought), init);
}

async function cleanedWhole(response: Response, secrets: readonly string[]): Promise<BodyInit> {
  try {
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = bytes.toString("latin1");
    const cleaned = without(secrets, text, true);
    return cleaned === text ? bytes : Buffer.from(cleaned, "latin1");
  } catch (error) {
    // The upstream did answer, which the meter and the log must learn. It is the body that fails.
    return new ReadableStream({ start: (controller) => controller.error(error) });
  }
}

function without(secrets: readonly string[], text: string, keepLength = false): string {
  return secrets.reduce(
    (rest, secret) => rest.replaceAll(secret, MARK.padEnd(keepLength ? secret.length : 0, "*")),
    text,
  );
}

/** Latin-1 keeps every other byte as it is. */
function cleaning(secrets: readonly string[], keepLength: boolean): Omit<Filter, "length"> {
  let held = "";
  return {
    pass(chunk) {
      const text = without(secrets, held + Buffer.from(chunk).toString("latin1"), keepLength);
      // Only what may be a secret's start is held back, so that no event waits for the next.
      let safe = Math.max(0, text.length - (secrets[0]?.length ?? 0));
      while (safe < text.length && !secrets.some((secret) => secret.startsWith(text.slice(safe)))) safe++;
      held = text.slice(safe);
      return Buffer.from(text.slice(0, safe), "latin1");
    },
    end: () => Buffer.from(held, "latin1"),
  };
}
