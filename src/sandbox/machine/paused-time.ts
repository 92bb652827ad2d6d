/** Enough to cover the longest turn or command. */
const SPANS_KEPT = 1000;

/** When saves have held the container still, so that time limits can leave those spans out. A reset forgets them. */
export class PausedTime {
  readonly #spans: { from: number; to?: number }[] = [];

  async during<T>(work: () => Promise<T>): Promise<T> {
    const last = this.#spans.at(-1);
    if (last && last.to === undefined) return work();
    const span: { from: number; to?: number } = { from: Date.now() };
    if (this.#spans.push(span) > SPANS_KEPT) this.#spans.shift();
    try {
      return await work();
    } finally {
      span.to = Date.now();
    }
  }

  /** Milliseconds of pause since `time`. */
  since(time: number): number {
    return this.#spans.reduce((sum, { from, to = Date.now() }) => sum + Math.max(to - Math.max(from, time), 0), 0);
  }
}
