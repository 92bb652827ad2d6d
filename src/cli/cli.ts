import type { Command } from "commander";
import { clientOn, type PaddockClient } from "../client/client.ts";
import { Transport } from "../client/transport.ts";
import { messageOf, PaddockError } from "../protocol/errors.ts";
import { plain } from "../protocol/plain-text.ts";
import { fetchJson } from "./fetch-json.ts";
import { findService, type Service } from "./find-service.ts";
import { safeJson } from "./output/plain.ts";
import { print } from "./output/print.ts";
import { screen } from "./output/screen.ts";
import { err } from "./output/style.ts";

interface GlobalOptions {
  readonly json?: boolean;
  readonly url?: string;
  readonly owner?: string;
}

const BROKEN_PIPE = 141;

/** What every command is given. Results go to stdout, and all else to stderr. */
export class Cli {
  readonly #program: Command;
  #paddock: PaddockClient | undefined;

  constructor(program: Command) {
    this.#program = program;
  }

  get given(): GlobalOptions {
    return this.#program.opts();
  }

  get json(): boolean {
    return this.given.json === true;
  }

  get service(): Service {
    return findService(this.given);
  }

  get paddock(): PaddockClient {
    this.#paddock ??= clientOn(new Transport({ ...this.service, owner: this.given.owner }, fetchJson));
    return this.#paddock;
  }

  /** Prints `value` with `--json`, and else `text`, which must be safe for a terminal already. */
  async result(value: unknown, text = ""): Promise<void> {
    if (this.json) await print(`${safeJson(value)}\n`);
    else if (text) await print(`${text}\n`);
  }

  async run(): Promise<never> {
    // A failed write to stdout is thrown by `print`, and a closed terminal must not stop the clearing up.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => stream.destroy());
    await this.#program.parseAsync().catch((error: unknown) => this.fail(error));
    // An open stdin would keep the process alive.
    await new Promise((resolve) => process.stderr.write("", resolve));
    process.exit();
  }

  /** Reports an error. With `--json`, `result` is what the command had achieved before it. */
  async fail(error: unknown, result: object = {}): Promise<void> {
    const { code, syscall } = error as Partial<NodeJS.ErrnoException>;
    if (code === "EPIPE") {
      process.exitCode = BROKEN_PIPE;
      return;
    }
    const isExpected = error instanceof PaddockError || syscall !== undefined;
    const message = isExpected || !(error instanceof Error) ? messageOf(error) : String(error.stack);
    const advice = code === "unauthorized" && !process.env.PADDOCK_TOKEN ? " `paddock auth` signs you in." : "";
    await this.report({ code: code ?? "internal", message: message + advice }, result);
  }

  /** As `fail`, for a failure that is no exception. */
  async report(error: { code: string; message: string }, result: object): Promise<void> {
    process.exitCode ||= 1;
    screen.say(`${err.red("error:")} ${plain(error.message)}`);
    await this.result({ ...result, error });
  }
}
