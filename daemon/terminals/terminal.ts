import { join } from "node:path";
import type { WebSocket } from "ws";
import type { CommandEnding } from "../../src/protocol/api/commands.ts";
import type { TerminalRecord, TerminalRequest } from "../../src/protocol/api/terminals.ts";
import { shownCommand } from "../../src/protocol/daemon/commands.ts";
import { PaddockError } from "../../src/protocol/errors.ts";
import { isoTime } from "../../src/protocol/fields.ts";
import { randomId } from "../../src/protocol/ids.ts";
import type { Daemon } from "../feature.ts";
import { Command } from "../launch/command.ts";
import { Screen } from "./screen.ts";

const PAINTER = join(import.meta.dirname, "terminals/painter/main.cjs");

/** A program on a terminal, which runs on whether or not a client is attached. */
export class Terminal {
  readonly id = randomId(12);
  readonly started: Promise<unknown>;
  readonly screen: Screen;
  readonly #activity: Daemon["activity"];
  readonly #command: Command;
  readonly #shown: Pick<TerminalRecord, "name" | "command" | "startedAt">;
  #ending: CommandEnding | PaddockError | undefined;

  constructor({ environment, activity }: Daemon, request: TerminalRequest) {
    this.#activity = activity;
    this.#shown = { name: request.name, command: shownCommand(request), startedAt: isoTime(Date.now()) };
    const size = { cols: request.cols, rows: request.rows };
    const env = { TERM: "xterm-256color", COLORTERM: "truecolor", ...request.env };
    const command = new Command(environment, { ...request, env, terminal: size }, (_, bytes) =>
      this.screen.show(bytes),
    );
    this.#command = command;
    this.screen = new Screen(
      size,
      {
        type: (keys) => void command.write(keys),
        resize: command.child.resize,
        holdBackOutput: (held) => command.holdBackOutput(held),
      },
      PAINTER,
    );
    activity.writers.add(command.child.gone);
    this.started = command.child.started;
    const end = (ending: CommandEnding | PaddockError): void => {
      this.#ending = ending;
      for (const client of this.screen.clients) this.screen.dismiss(client, ending);
    };
    command.ended.then(end, end);
  }

  record(): TerminalRecord {
    const ending = this.#ending instanceof PaddockError ? undefined : this.#ending;
    const state = this.#ending ? "ended" : "running";
    return {
      id: this.id,
      ...this.#shown,
      ...this.screen.history.size,
      clients: this.screen.clients.length,
      state,
      exitCode: null,
      ...ending,
    };
  }

  attach(client: WebSocket): void {
    this.screen.attach(client, this.#activity.hold());
    if (this.#ending) this.screen.dismiss(client, this.#ending);
  }

  /** Resolves when all that was started in it is dead. */
  kill(): Promise<void> {
    return this.#command.child.kill();
  }
}
