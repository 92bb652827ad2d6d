import { isAnswer, QUESTIONS } from "../../src/protocol/terminal-sequences.ts";
import { BYTE_STRING } from "./picture.ts";

/** A program that still writes this long after a question has stopped waiting for the answer. */
const PATIENCE_MS = 5000;
const MOST_KEPT = 32;

/** Sees that a program's question to its terminal gets one answer, whether many clients are attached or none yet. */
export class Questions<Client extends object> {
  #unheard: { question: string; at: number }[] = [];
  /** A script that only types never answers, so it must not silence those that do. */
  readonly #emulators = new WeakSet<Client>();
  #answerer: Client | undefined;

  /** Notes output that no client got. */
  keep(output: Buffer): void {
    const at = Date.now();
    const asked = (output.toString(BYTE_STRING).match(QUESTIONS) ?? []).map((question) => ({ question, at }));
    this.#unheard = [...this.#unheard.filter((each) => at - each.at < PATIENCE_MS), ...asked].slice(-MOST_KEPT);
  }

  takeUnheard(): Buffer {
    const questions = this.#unheard.splice(0).map(({ question }) => question);
    return Buffer.from(questions.join(""), BYTE_STRING);
  }

  /** Keys always pass. Answers pass from one client: the one in use, or else the first to give one. */
  admits(client: Client, input: Buffer): boolean {
    if (isAnswer(input.toString(BYTE_STRING))) {
      this.#emulators.add(client);
      this.#answerer ??= client;
      return this.#answerer === client;
    }
    if (input.length > 0 && this.#emulators.has(client)) this.#answerer = client;
    return true;
  }

  forget(client: Client): void {
    if (this.#answerer === client) this.#answerer = undefined;
  }
}
