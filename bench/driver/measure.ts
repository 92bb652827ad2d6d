export interface Figures {
  readonly median: number;
  readonly p95: number;
}

export type Comparison<Side extends string> = Record<Side, Figures> & {
  readonly samples: number;
  /** The second side's median over the first's. */
  readonly ratio: number;
};

export interface Sampling {
  readonly samples: number;
  /** False where a round takes so long that warming up makes no difference. */
  readonly warmUp?: boolean | undefined;
}

/** Samples two sides turn about, so that neither has the machine's better moments. A first round only warms up. */
export async function compare<Side extends string>(
  [first, second]: [Side, Side],
  { samples, warmUp = true }: Sampling,
  sample: (side: Side) => Promise<number>,
): Promise<Comparison<Side>> {
  const taken: [Side, number][] = [];
  for (let round = warmUp ? 0 : 1; round <= samples; round++) {
    for (const side of round % 2 ? [first, second] : [second, first]) taken.push([side, await sample(side)]);
  }
  const figuresOf = (side: Side): Figures =>
    figures(taken.slice(-2 * samples).flatMap(([each, value]) => (each === side ? [value] : [])));
  const [a, b] = [figuresOf(first), figuresOf(second)];
  return { [first]: a, [second]: b, samples, ratio: b.median / a.median } as Comparison<Side>;
}

export function figures(values: number[]): Figures {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (index: number): number => sorted[index] ?? Number.NaN;
  const middle = (sorted.length - 1) / 2;
  return { median: (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2, p95: at(Math.ceil(0.95 * sorted.length) - 1) };
}
