import type { WebSocket } from "ws";
import type { CommandEnding } from "../../src/protocol/api/commands.ts";
import {
  type TerminalNotice,
  type TerminalRecord,
  type TerminalRequest,
  terminalInput,
} from "../../src/protocol/api/terminals.ts";
import { shownCommand } from "../../src/protocol/daemon/commands.ts";
import { OutputLog } from "../../src/protocol/daemon/output-log.ts";
import { startOfWholeCharacters } from "../../src/protocol/daemon/utf8.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { isoTime } from "../../src/protocol/fields.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { KIB } from "../../src/protocol/limits/units.ts";
import { validate } from "../../src/protocol/validate.ts";
import type { Daemon } from "../feature.ts";
import { Command } from "../launch/command.ts";
import type { TerminalSize } from "../launch/program.ts";

/** The program waits while every client is this far behind. */
const BEHIND_BYTES = 64 * KIB;
const CLOSE = { normal: 1000, refused: 1008, failed: 1011 };

/** A program on a terminal, which runs on whether or not a client is attached. */
export class Terminal {
  readonly id = randomId(12);
  readonly started: Promise<unknown>;
  readonly #activity: Daemon["activity"];
  readonly #command: Command;
  readonly #scrollback = new OutputLog(limits.scrollbackBytes);
  /** Each with the release of its hold on the sandbox. */
  readonly #clients = new Map<WebSocket, () => void>();
  readonly #shown: Pick<TerminalRecord, "name" | "command" | "startedAt">;
  #size: TerminalSize;
  #ending: CommandEnding | PaddockError | undefined;

  constructor({ environment, activity }: Daemon, request: TerminalRequest) {
    this.#activity = activity;
    this.#size = { cols: request.cols, rows: request.rows };
    this.#shown = { name: request.name, command: shownCommand(request), startedAt: isoTime(Date.now()) };
    const env = { TERM: "xterm-256color", COLORTERM: "truecolor", ...request.env };
    this.#command = new Command(environment, { ...request, env, terminal: this.#size }, (_, bytes) =>
      this.#show(bytes),
    );
    activity.writers.add(this.#command.child.gone);
    this.started = this.#command.child.started;
    const end = (ending: CommandEnding | PaddockError): void => {
      this.#ending = ending;
      for (const client of this.#clients.keys()) this.dismiss(client, ending);
    };
    this.#command.ended.then(end, end);
  }

  record(): TerminalRecord {
    const ending = this.#ending instanceof PaddockError ? undefined : this.#ending;
    const state = this.#ending ? "ended" : "running";
    return {
      id: this.id,
      ...this.#shown,
      ...this.#size,
      clients: this.#clients.size,
      state,
      exitCode: null,
      ...ending,
    };
  }

  attach(client: WebSocket): void {
    this.#clients.set(client, this.#activity.hold());
    client.on("close", () => this.#detach(client)).on("error", () => this.#detach(client));
    client.on("message", (message: Buffer, binary) => {
      try {
        if (this.#clients.has(client)) this.#receive(message, binary);
      } catch (error) {
        const notJson = "A text message must be JSON. Send keystrokes as binary messages.";
        this.dismiss(client, PaddockError.from(error) ?? new PaddockError("invalid_argument", notJson));
      }
    });

    const { from, pieces } = this.#scrollback.read({ maxBytes: limits.scrollbackBytes });
    const replay = Buffer.concat(pieces.map(({ bytes }) => Buffer.from(bytes, "base64")));
    // What was cut may end inside an escape sequence, so the replay starts at a line where it can.
    const start = from === 0 ? 0 : replay.subarray(0, 4 * KIB).indexOf("\n") + 1 || startOfWholeCharacters(replay);
    if (replay.length > 0) client.send(replay.subarray(start), () => this.#regulate());
    notify(client, { type: "ready", truncated: from > 0 });
    if (this.#ending) this.dismiss(client, this.#ending);
  }

  /** Tells a client why, and closes its socket. What it sends from now on is ignored. */
  dismiss(client: WebSocket, why: CommandEnding | PaddockError): void {
    const failed = why instanceof PaddockError;
    notify(client, failed ? { type: "error", ...why.toBody() } : { type: "ended", ...why });
    client.close(failed ? (why.status < 500 ? CLOSE.refused : CLOSE.failed) : CLOSE.normal);
    this.#detach(client);
  }

  resize({ cols, rows }: TerminalSize): void {
    this.#size = { cols, rows };
    this.#command.child.resize(this.#size);
  }

  /** Resolves when all that was started in it is dead. */
  kill(): Promise<void> {
    return this.#command.child.kill();
  }

  #receive(message: Buffer, binary: boolean): void {
    const input = binary ? undefined : validate(terminalInput, JSON.parse(message.toString()));
    if (input?.type === "resize") this.resize(input);
    else void this.#command.write(input ? Buffer.from(input.data) : message);
  }

  #show(bytes: Buffer): void {
    this.#scrollback.append("stdout", bytes);
    for (const client of this.#clients.keys()) {
      if (client.bufferedAmount <= limits.terminalBacklogBytes) client.send(bytes, () => this.#regulate());
      else this.dismiss(client, new PaddockError("limit_exceeded", "This client fell too far behind. Attach again."));
    }
    this.#regulate();
  }

  /** The fastest client sets the pace, so a slow one holds up no other. */
  #regulate(): void {
    const clients = [...this.#clients.keys()];
    this.#command.holdBackOutput(clients.length > 0 && clients.every((each) => each.bufferedAmount > BEHIND_BYTES));
  }

  #detach(client: WebSocket): void {
    this.#clients.get(client)?.();
    this.#clients.delete(client);
    this.#regulate();
  }
}

function notify(client: WebSocket, notice: TerminalNotice): void {
  client.send(JSON.stringify(notice));
}
