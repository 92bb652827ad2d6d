import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, type RequestOptions } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { PaddockError } from "../../src/protocol/errors.ts";
import { unlessGone } from "../launch/descendants.ts";
import type { Launched } from "../launch/launch.ts";

const START_MS = 30_000;
/** Further calls wait their turn. */
const CALLS_AT_ONCE = 128;

/** One life of the file helper. It is the agent's own process, which the agent may stop or kill at any time. */
export class HelperProcess {
  /** How to reach it, once it listens. */
  readonly address: Promise<RequestOptions>;
  readonly #child: Launched;
  readonly #agent = new Agent({ keepAlive: true, maxSockets: CALLS_AT_ONCE });
  #pid: number | undefined;
  #over = false;

  constructor(child: Launched) {
    this.#child = child;
    this.address = this.#start();
  }

  /** Asks the kernel, as a helper that is stopped or has only just died would give no sign. */
  usable(): boolean {
    if (this.#over || this.#pid === undefined) return !this.#over;
    const stat = unlessGone(() => readFileSync(`/proc/${this.#pid}/stat`, "latin1"));
    return stat !== undefined && /^[RSD]/.test(stat.slice(stat.lastIndexOf(")") + 2));
  }

  /** Its calls that are under way fail. */
  async end(): Promise<void> {
    this.#over = true;
    this.#agent.destroy();
    await this.#child.kill();
  }

  async #start(): Promise<RequestOptions> {
    const { stdin, stdout, stderr, started, ended } = this.#child;
    // An abstract socket has no path to tamper with. The token keeps out the sandbox's read-only user,
    // and goes by stdin because that user can read a command line.
    const [socketPath, token] = [`\0paddock-files-${randomUUID()}`, randomUUID()];
    stdin.write(`${JSON.stringify({ socketPath, token })}\n`);
    stderr.resume();
    const gone = Promise.allSettled([ended]).then(() => {
      this.#over = true;
    });
    const listening = await Promise.race([once(stdout.resume(), "data"), gone, delay(START_MS, false, { ref: false })]);
    if (!listening) {
      await this.end();
      await started;
      throw new PaddockError("unavailable", "The sandbox's file helper did not start. It may be short of memory.");
    }
    this.#pid = await started;
    return { socketPath, agent: this.#agent, headers: { authorization: token } };
  }
}
