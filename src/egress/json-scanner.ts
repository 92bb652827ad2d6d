import { limits } from "../protocol/limits/index.ts";

/** Enough for any name that matters, with every letter of it escaped. */
const KEPT_CHARS = 400;
const STRING_STOP = /["\\]/g;
/** White space, numbers, `true`, `false` and `null`. A comment or a single quote could hide a string. */
const FILLER = /[ \t\r\n\d+.eEtrufalsn-]/;

/** The start of `true`, or a digit of a number that is not zero. */
const TRUTHY = /[t1-9]/;

/**
 * `keys` lead to the value, in lower case. Arrays add none. A long string is cut short, and then ends in `…`.
 * `true` stands for any other value that could turn an option on: an object, `true`, or a number but zero.
 */
type Visitor = (keys: readonly string[], value: string | true) => void;
/** Is told of every key, whatever its value. `spelling` is the last of `keys`, in the case in which it was written. */
type KeyVisitor = (keys: readonly string[], spelling: string) => void;

/**
 * Reports each value of a JSON text as it streams by, and holds none of the text. Unlike
 * `JSON.parse` it shows every value of a repeated key, as another parser may choose any of them.
 * It throws a `SyntaxError` at whatever two parsers could read differently.
 */
export class JsonScanner {
  readonly #visit: Visitor;
  readonly #visitKey: KeyVisitor | undefined;
  readonly #decoder = new TextDecoder();
  readonly #open: string[] = [];
  readonly #keys: string[] = [];
  #wants: "key" | "colon" | "value" = "value";
  /** The string being read, as it is written. */
  #string: string | undefined;
  #escaped = false;

  constructor(visit: Visitor, visitKey?: KeyVisitor) {
    this.#visit = visit;
    this.#visitKey = visitKey;
  }

  /** Whether every object and array so far has been closed. */
  get isClosed(): boolean {
    return this.#open.length === 0;
  }

  feed(chunk: Uint8Array): void {
    const text = this.#decoder.decode(chunk, { stream: true });
    for (let at = 0; at < text.length; ) {
      if (this.#string === undefined) this.#readMark(text.charAt(at++));
      else at = this.#readString(text, at);
    }
  }

  #readMark(mark: string): void {
    const inObject = this.#open.at(-1) === "{";
    if (mark === '"' && this.#wants !== "colon") this.#string = "";
    else if (mark === ":" && this.#wants === "colon") this.#wants = "value";
    else if (mark === "," && this.#open.length > 0) this.#wants = inObject ? "key" : "value";
    else if ((mark === "{" || mark === "[") && this.#wants === "value") this.#enter(mark);
    else if (mark === (inObject ? "}" : "]") && this.#open.pop()) {
      if (inObject) this.#keys.pop();
      this.#wants = "value";
    } else if (TRUTHY.test(mark)) this.#visit(this.#keys, true);
    else if (!FILLER.test(mark)) throw new SyntaxError("it is not JSON in UTF-8");
  }

  #enter(mark: string): void {
    if (this.#open.push(mark) > limits.modelRequestDepth) {
      throw new SyntaxError(`it is nested more than ${limits.modelRequestDepth} deep`);
    }
    if (mark === "[") return;
    this.#visit(this.#keys, true);
    this.#keys.push("");
    this.#wants = "key";
  }

  /** Returns where to read on. */
  #readString(text: string, from: number): number {
    let end = text.length;
    for (let at = from; at < text.length; at++) {
      if (this.#escaped) {
        if (!'"\\/bfnrtu'.includes(text.charAt(at))) throw new SyntaxError("it has an escape that JSON does not");
        this.#escaped = false;
        continue;
      }
      STRING_STOP.lastIndex = at;
      if (!STRING_STOP.test(text)) break;
      at = STRING_STOP.lastIndex - 1;
      this.#escaped = text[at] === "\\";
      if (this.#escaped) continue;
      end = at;
      break;
    }
    const kept = this.#string ?? "";
    this.#string = kept + text.slice(from, Math.min(end, from + KEPT_CHARS - kept.length));
    if (end < text.length) this.#endString(this.#string);
    return end + 1;
  }

  #endString(written: string): void {
    this.#string = undefined;
    // Only this kind of escape can spell a letter.
    const start = written.replaceAll(/\\u([\da-fA-F]{4})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    const value = written.length < KEPT_CHARS ? start : `${start}…`;
    if (this.#wants === "key") {
      // Some parsers match keys in any case, and take "ſ" for "s".
      this.#keys[this.#keys.length - 1] = value.toUpperCase().toLowerCase();
      this.#wants = "colon";
      this.#visitKey?.(this.#keys, value);
    } else this.#visit(this.#keys, value);
  }
}
