import type { InstallWatch } from "../../src/protocol/daemon/diff-rules.ts";
import type { Place, ToolReply } from "../../src/protocol/daemon/repository.ts";
import { OPEN, type Writers } from "../writers.ts";

type Work = ToolReply<"noteSetUp">["work"];

interface Planned {
  readonly place: Place;
  readonly plannedAt: number;
  work: Work;
}

/** Follows each install from its plan until the Worker has noted what it wrote. */
export class InstallWatches {
  readonly #writers: Writers;
  readonly #findWork: (place: Place) => Promise<Work>;
  readonly #planned = new Map<string, Planned>();
  #review: Promise<void> = Promise.resolve();
  #isReviewQueued = false;

  constructor(writers: Writers, findWork: (place: Place) => Promise<Work>) {
    this.#writers = writers;
    this.#findWork = findWork;
    writers.onQuiet(() => this.#queueReview());
  }

  /** `work` is what the diff holds before the install. */
  plan(place: Place, work: Work): void {
    this.#planned.set(place.path, { place, plannedAt: Date.now(), work });
  }

  /** What is known up to this moment. Whatever is written after it counts as work. */
  async known(): Promise<InstallWatch[]> {
    await this.#review;
    const now = Date.now();
    return this.#watches().map(({ during, ...watch }) => ({
      ...watch,
      during: { ...during, to: Math.min(during.to, now) },
    }));
  }

  /** On a disk from a warm start, all that was written before this boot's first command is an earlier install's. */
  sinceBoot(path: string): InstallWatch {
    return { path, during: { from: 0, to: Date.now() }, others: this.#writers.periods(0), work: [] };
  }

  isRunning(path: string): boolean {
    return this.#writers.lastInstallIn(path)?.to === OPEN;
  }

  forget(path: string): void {
    this.#planned.delete(path);
  }

  #watches(): InstallWatch[] {
    return [...this.#planned].flatMap(([path, { plannedAt, work }]) => {
      const during = this.#writers.lastInstallIn(path);
      if (!during || during.from < plannedAt || !work) return [];
      return [{ path, during, others: this.#writers.periods(plannedAt), work }];
    });
  }

  /** Looks at what a command wrote as soon as it ends, since the install may write the same file later. */
  #queueReview(): void {
    if (this.#isReviewQueued) return;
    this.#isReviewQueued = true;
    this.#review = this.#review.then(async () => {
      this.#isReviewQueued = false;
      for (const [path, planned] of this.#planned) {
        if (!planned.work || !this.isRunning(path)) continue;
        const found = await this.#findWork({ ...planned.place, installs: this.#watches() }).catch((error: unknown) => {
          console.error(error);
          return null;
        });
        planned.work = found && [...new Set([...planned.work, ...found])];
      }
    });
  }
}
