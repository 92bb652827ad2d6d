import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";

/**
 * Counts the parts of one request as they are met, and throws at the first that is past a limit.
 * A few megabytes of tiny values take seconds, and hundreds of megabytes, to parse and validate.
 */
export class RequestSize {
  #depth = 0;
  #fields = 0;
  #values = 0;

  get values(): number {
    return this.#values;
  }

  /** An object or a list begins. */
  enter(): void {
    if (++this.#depth > limits.requestDepth) throw tooLarge(`nests more than ${limits.requestDepth} levels deep`);
  }

  leave(): void {
    this.#depth--;
  }

  /** A field's name. Its value is counted apart. */
  field(): void {
    if (++this.#fields > limits.requestFields) throw tooLarge(`has more than ${limits.requestFields} fields`);
  }

  value(): void {
    if (++this.#values > limits.requestValues) throw tooLarge(`has more than ${limits.requestValues} values`);
  }
}

function tooLarge(how: string): PaddockError {
  return new PaddockError("too_large", `The request ${how}, which is the limit.`);
}
