import { PaddockError } from "../../src/protocol/errors.ts";
import type { Ending, Launched } from "./launch.ts";
import { readOutput } from "./output.ts";
import { afterRunningFor } from "./running-time.ts";

interface Options {
  /** What errors call it. */
  readonly name: string;
  readonly input?: Buffer | string | undefined;
  readonly timeoutMs: number;
  /** Of both streams together. */
  readonly maxBytes: number;
}

export interface Collected extends Ending {
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** Runs one of the daemon's own helpers to its end. The agent can stop it or write to its output, so both are bounded. */
export async function collect(child: Launched, { name, input, timeoutMs, maxBytes }: Options): Promise<Collected> {
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let size = 0;
  let failure: PaddockError | undefined;
  const stop = (code: "timed_out" | "too_large", excess: string): void => {
    if (failure) return;
    failure = new PaddockError(code, `The ${name} ${excess}, and was ended.`);
    void child.terminate();
  };

  child.stdin.end(input);
  const cancel = afterRunningFor(timeoutMs, () => stop("timed_out", `took more than ${timeoutMs} ms`));
  const ending = await readOutput(child, (stream, chunk) => {
    size += chunk.length;
    if (size <= maxBytes) output[stream].push(chunk);
    else stop("too_large", `gave more than ${maxBytes} bytes`);
  }).finally(cancel);
  if (failure) throw failure;
  return { ...ending, stdout: Buffer.concat(output.stdout), stderr: Buffer.concat(output.stderr) };
}
