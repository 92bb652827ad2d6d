import { Writers } from "./writers.ts";

/** Counts the work that holds the sandbox awake. It is kept here so that it survives an object's reset. */
export class Activity {
  /** The part of that work which may write files. */
  readonly writers = new Writers();
  #holds = 0;
  #releasedAt = performance.now();

  /** Holds the sandbox awake until the returned function is called. */
  hold(): () => void {
    this.#holds++;
    let released = false;
    return () => {
      if (released) return;
      released = true;
      this.#holds--;
      this.#releasedAt = performance.now();
    };
  }

  idleMs(): number {
    return this.#holds > 0 ? 0 : performance.now() - this.#releasedAt;
  }
}
