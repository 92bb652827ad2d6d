/** How one feature's records go into a checkpoint beside the files, and come out again. */
interface FeatureRecords {
  /** JSON, in a format that names its own version. */
  pack(): unknown;
  /**
   * For a `fork` the sandbox is new. For a `rollback` it has records of its own, and its files are going back.
   * It must not wait for anything: what it writes is stored together with the change of disk.
   */
  unpack(packed: unknown, occasion: "fork" | "rollback"): void;
}

/** What a checkpoint holds besides files. Each feature adds its own records, under a name that is stored with them. */
export class CheckpointRecords {
  readonly #features = new Map<string, FeatureRecords>();

  add(name: string, feature: FeatureRecords): void {
    this.#features.set(name, feature);
  }

  async pack(): Promise<Record<string, unknown>> {
    const packed: Record<string, unknown> = {};
    for (const [name, feature] of this.#features) packed[name] = await feature.pack();
    return packed;
  }

  unpack(packed: Record<string, unknown>, occasion: "fork" | "rollback"): void {
    for (const [name, feature] of this.#features) if (name in packed) feature.unpack(packed[name], occasion);
  }
}
