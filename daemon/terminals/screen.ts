import type { WebSocket } from "ws";
import type { CommandEnding } from "../../src/protocol/api/commands.ts";
import { type TerminalNotice, terminalInput } from "../../src/protocol/api/terminals.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { KIB } from "../../src/protocol/limits/units.ts";
import { validate } from "../../src/protocol/validate.ts";
import type { TerminalSize } from "../launch/program.ts";
import { History } from "./history.ts";
import { Questions } from "./questions.ts";

/** The program waits while every client is this far behind. */
const BEHIND_BYTES = 64 * KIB;
const CLOSE = { normal: 1000, refused: 1008, tooLarge: 1009, failed: 1011 };

/** What a screen does to the program that draws on it. */
interface Controls {
  type(keys: Buffer): void;
  resize(size: TerminalSize): void;
  holdBackOutput(held: boolean): void;
}

/** A terminal's screen, and the clients that look at it and type. */
export class Screen {
  readonly history: History;
  readonly #program: Controls;
  /** Each with what to call when it leaves. */
  readonly #clients = new Map<WebSocket, () => void>();
  /** The size that each client last asked for, newest last. */
  readonly #askedSizes = new Map<WebSocket, TerminalSize & { follow: boolean }>();
  readonly #questions = new Questions<WebSocket>();

  constructor(size: TerminalSize, program: Controls, painterProgram: string) {
    this.history = new History(size, painterProgram, () => this.#pauseIfBehind());
    this.#program = program;
  }

  get clients(): WebSocket[] {
    return [...this.#clients.keys()];
  }

  attach(client: WebSocket, onDetach: () => void): void {
    this.#clients.set(client, onDetach);
    client.on("close", () => this.#detach(client)).on("error", () => this.#detach(client));
    client.on("message", (message: Buffer, binary) => {
      try {
        if (this.#clients.has(client)) this.#receive(client, message, binary);
      } catch (error) {
        const notJson = "A text message must be JSON. Send keystrokes as binary messages.";
        this.dismiss(client, PaddockError.from(error) ?? new PaddockError("invalid_argument", notJson));
      }
    });
    const { bytes, truncated } = this.history.replay();
    // In parts, as a platform on the way may refuse a large message.
    for (let at = 0; at < bytes.length; at += limits.scrollbackBytes)
      client.send(bytes.subarray(at, at + limits.scrollbackBytes), () => this.#pauseIfBehind());
    notify(client, { type: "ready", truncated, ...this.history.size });
    const questions = this.#questions.takeUnheard();
    if (questions.length > 0) client.send(questions);
  }

  /** Tells a client why, and closes its socket. What it sends from now on is ignored. */
  dismiss(client: WebSocket, why: CommandEnding | PaddockError): void {
    const failed = why instanceof PaddockError;
    notify(client, failed ? { type: "error", ...why.toBody() } : { type: "ended", ...why });
    client.close(failed ? closeCodeOf(why) : CLOSE.normal);
    this.#detach(client);
  }

  resize({ cols, rows }: TerminalSize): void {
    this.history.resize({ cols, rows });
    this.#program.resize({ cols, rows });
    for (const [client, { follow }] of this.#askedSizes) if (follow) notify(client, { type: "resized", cols, rows });
  }

  show(bytes: Buffer): void {
    this.history.append(bytes);
    if (this.#clients.size === 0) this.#questions.keep(bytes);
    for (const client of this.#clients.keys()) {
      if (client.bufferedAmount <= limits.terminalBacklogBytes) client.send(bytes, () => this.#pauseIfBehind());
      else this.dismiss(client, new PaddockError("limit_exceeded", "This client fell too far behind. Attach again."));
    }
    this.#pauseIfBehind();
  }

  #receive(client: WebSocket, message: Buffer, binary: boolean): void {
    if (message.length > limits.terminalMessageBytes)
      throw new PaddockError("too_large", `A message is over the limit of ${limits.terminalMessageBytes} bytes.`);
    const input = binary ? undefined : validate(terminalInput, JSON.parse(message.toString()));
    if (input?.type === "resize") {
      this.#askedSizes.delete(client);
      this.#askedSizes.set(client, input);
      this.resize(input);
      return;
    }
    const keys = input ? Buffer.from(input.data) : message;
    if (this.#questions.admits(client, keys)) this.#program.type(keys);
  }

  /** The fastest client sets the pace, so a slow one holds up no other. */
  #pauseIfBehind(): void {
    const { clients } = this;
    const allBehind = clients.length > 0 && clients.every((each) => each.bufferedAmount > BEHIND_BYTES);
    this.#program.holdBackOutput(allBehind || this.history.congested);
  }

  #detach(client: WebSocket): void {
    this.#clients.get(client)?.();
    this.#clients.delete(client);
    this.#questions.forget(client);
    const size = this.#askedSizes.delete(client) && [...this.#askedSizes.values()].at(-1);
    if (size) this.resize(size);
    this.#pauseIfBehind();
  }
}

function closeCodeOf({ code, status }: PaddockError): number {
  if (code === "too_large") return CLOSE.tooLarge;
  return status < 500 ? CLOSE.refused : CLOSE.failed;
}

function notify(client: WebSocket, notice: TerminalNotice): void {
  client.send(JSON.stringify(notice));
}
