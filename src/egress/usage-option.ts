import { Buffer } from "node:buffer";

const OPTION = Buffer.from(',"stream_options":{"include_usage":true}');
const OPTION_KEYS = ["stream_options", "include_usage"];

/**
 * A Chat Completions stream states its usage only if the request asks for that. This adds the option to a request that
 * lacks it, as its last key, where it wins over an earlier one that says no.
 */
export class UsageOption {
  /** The request always grows by this much, so that its length can be stated before it has been read. */
  readonly bytes = OPTION.length;
  #streams = false;
  #asks = false;
  /** One of the option's keys is in another case, which some providers would ignore. */
  #isMisspelt = false;
  #added = false;

  /** A key that is repeated takes back what it said before. */
  noteKey(keys: readonly string[], spelling: string): void {
    if (!leadsToOption(keys)) return;
    this.#asks = false;
    this.#isMisspelt ||= spelling !== keys.at(-1);
  }

  /** Takes note of a value that is set in the request. */
  note(keys: readonly string[], value: string | true): void {
    if (keys.length === 1 && keys[0] === "stream") this.#streams = true;
    if (keys.length === OPTION_KEYS.length && leadsToOption(keys)) this.#asks = value === true && !this.#isMisspelt;
  }

  /** `chunk` is the one in which the request's object ends. */
  addTo(chunk: Uint8Array): Uint8Array {
    const end = chunk.lastIndexOf("}".charCodeAt(0));
    if (!this.#streams || this.#asks || this.#added || end < 0) return chunk;
    this.#added = true;
    return Buffer.concat([chunk.subarray(0, end), OPTION, chunk.subarray(end)]);
  }

  /** Spaces, in place of an option that was not needed. */
  padding(): Uint8Array {
    return Buffer.alloc(this.#added ? 0 : this.bytes, " ");
  }
}

function leadsToOption(keys: readonly string[]): boolean {
  return keys.every((key, depth) => key === OPTION_KEYS[depth]);
}
