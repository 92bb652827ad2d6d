import { Buffer } from "node:buffer";
import type { ExecRequest, ExecResult } from "../../protocol/api/commands.ts";
import { present } from "../../protocol/daemon/kept-output.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { REPLY_GRACE_MS } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";

type Needs = Pick<Services, "machine"> & {
  readonly repository: { commandAdvisories(): object };
  readonly environment: { settle(): Promise<void> };
};

/** Buffered commands. Each is one request to the daemon, and nothing is stored. */
export class Commands {
  readonly #needs: Needs;
  #running = 0;
  #stdinBytes = 0;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  async exec(request: ExecRequest): Promise<ExecResult> {
    if (this.#running >= limits.runningCommands) {
      const message = `A sandbox runs ${limits.runningCommands} commands at once. Wait for one to end, or start a process.`;
      throw new PaddockError("limit_exceeded", message);
    }
    const stdinBytes = Buffer.byteLength(request.stdin ?? "", request.stdinEncoding);
    if (this.#stdinBytes + stdinBytes > limits.runningStdinBytes) {
      const message = `The commands that run at once may have ${limits.runningStdinBytes} bytes of stdin in all. Wait for one to end, or write a file.`;
      throw new PaddockError("limit_exceeded", message);
    }
    this.#running++;
    this.#stdinBytes += stdinBytes;
    return this.#run(request).finally(() => {
      this.#running--;
      this.#stdinBytes -= stdinBytes;
    });
  }

  async #run(request: ExecRequest): Promise<ExecResult> {
    const { machine, repository, environment } = this.#needs;
    await environment.settle();
    const finished = await machine.use((daemon) =>
      daemon.call("exec", request, {
        timeoutMs: request.timeoutMs + REPLY_GRACE_MS,
        // Two streams, each a third larger as base64.
        maxReplyBytes: 3 * request.maxOutputBytes + 1024,
      }),
    );
    const stdout = present(finished.stdout, request.encoding);
    const stderr = present(finished.stderr, request.encoding);
    const truncated = stdout.omittedBytes + stderr.omittedBytes > 0;
    return {
      ...finished,
      stdout: stdout.data,
      stderr: stderr.data,
      truncated,
      ...(truncated && { omittedBytes: { stdout: stdout.omittedBytes, stderr: stderr.omittedBytes } }),
      ...repository.commandAdvisories(),
    };
  }
}
