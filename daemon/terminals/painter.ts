import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { limits } from "../../src/protocol/limits/index.ts";
import { MIB } from "../../src/protocol/limits/units.ts";
import type { PaintRequest, Picture } from "./picture.ts";

/**
 * Runs the terminal emulator in a thread. What it reads is untrusted, so its time and memory are bounded, and
 * the daemon goes on answering meanwhile. It is a program of its own, which a start of the daemon does not load.
 */
export class Painter implements Disposable {
  readonly #program: string;
  #thread: Worker | undefined;

  constructor(program: string) {
    this.#program = program;
  }

  /** One at a time. The picture is blank if the output is more than the emulator can take. */
  async paint(request: PaintRequest): Promise<Picture> {
    try {
      const resourceLimits = { maxOldGenerationSizeMb: limits.terminalEmulatorBytes / MIB };
      this.#thread ??= new Worker(this.#program, { resourceLimits }).on("error", (error) => console.error(error));
      this.#thread.postMessage(request);
      const [picture] = await once(this.#thread, "message", { signal: AbortSignal.timeout(limits.terminalEmulatorMs) });
      return picture;
    } catch (error) {
      console.error("A terminal's screen could not be kept:", error);
      this[Symbol.dispose]();
      return { size: request.size, output: "", truncated: true };
    }
  }

  [Symbol.dispose](): void {
    void this.#thread?.terminate();
    this.#thread = undefined;
  }
}
