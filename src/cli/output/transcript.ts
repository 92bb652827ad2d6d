import type { SandboxEvent, TaskEvent } from "../../client/index.ts";
import { plain } from "../../protocol/plain-text.ts";
import { plural } from "../../protocol/quantities.ts";
import { startOfPartialMark, withoutMarks } from "../../protocol/tasks/answer.ts";
import { oneLine } from "./plain.ts";
import type { Styles } from "./style.ts";

const RESULT_LINES = 4;
const LINE_CHARS = 160;

/** Turns a sandbox's or a task's events into text for a person, piece by piece. */
export class Transcript {
  readonly #styles: Styles;
  /** The message whose deltas are being shown. */
  #streaming: string | undefined;
  /** Messages that were shown as deltas, so that their whole text is not shown again when it comes. */
  readonly #streamed = new Set<string>();
  /** The start of an escape sequence or of a mark. It waits for the next delta, which may hold the rest. */
  #held = "";

  constructor(styles: Styles) {
    this.#styles = styles;
  }

  /** What to print for an event. It ends with a line break, unless a message is still being written. */
  textOf(event: SandboxEvent | TaskEvent): string {
    if (event.type === "message.delta") return this.#start(event.id) + this.#stream(event.text);
    if (event.type === "message" && this.#streamed.delete(event.id)) return this.#start(undefined);
    const lines = this.linesOf(event);
    return lines.length === 0 ? "" : this.aside(lines.join("\n"));
  }

  /** What to print for other text, which first ends the line of a message that is being written. */
  aside(text: string): string {
    return `${this.#start(undefined)}${text}\n`;
  }

  /** As `textOf`, where several agents share the screen: whole lines, each marked with its try's number. */
  taggedTextOf(event: TaskEvent): string {
    if (!("try" in event) || event.type === "tool.result") return "";
    const tag = tagOf(event.try, this.#styles);
    return this.linesOf(event).reduce((text, line) => `${text}${tag} ${line}\n`, "");
  }

  /** An event as whole lines. A delta has none. */
  linesOf(event: SandboxEvent | TaskEvent): string[] {
    const { bold, cyan, dim, red, yellow } = this.#styles;
    switch (event.type) {
      case "message": {
        const isUser = event.role === "user";
        const lines = plain(isUser ? event.text : withoutMarks(event.text))
          .trim()
          .split("\n");
        return isUser ? lines.map((line) => bold(`> ${line}`)) : lines;
      }
      case "tool.call":
        return [`${cyan("●")} ${bold(oneLine(event.tool, LINE_CHARS))} ${oneLine(event.summary, LINE_CHARS)}`];
      case "tool.result":
        if (event.denial !== undefined) return [yellow(`  │ denied ${oneLine(event.denial, LINE_CHARS)}`.trimEnd())];
        return excerpt(event.output).map((line) => (event.isError ? red : dim)(`  │ ${line}`));
      case "turn.retrying":
        return [yellow(`Trying again: ${oneLine(event.reason, LINE_CHARS)}`)];
      default:
        return [];
    }
  }

  #start(message: string | undefined): string {
    if (message === this.#streaming) return "";
    const ending = this.#streaming === undefined ? "" : `${plain(withoutMarks(this.#held))}\n`;
    this.#streaming = message;
    if (message !== undefined) this.#streamed.add(message);
    this.#held = "";
    return ending;
  }

  #stream(delta: string): string {
    const text = this.#held + delta;
    const escapeAt = text.indexOf("\x1b", Math.max(text.lastIndexOf("\n"), 0));
    const ready = escapeAt < 0 || text.length - escapeAt > 10 * LINE_CHARS ? startOfPartialMark(text) : escapeAt;
    this.#held = text.slice(ready);
    return plain(withoutMarks(text.slice(0, ready)));
  }
}

export function tagOf(index: number, { cyan }: Styles): string {
  return cyan(`[${index + 1}]`);
}

function excerpt(output: string): string[] {
  const lines = plain(output).trimEnd().split("\n").filter(Boolean);
  const shown = lines.slice(0, RESULT_LINES).map((line) => line.slice(0, LINE_CHARS));
  return lines.length > RESULT_LINES ? [...shown, `… ${plural(lines.length - RESULT_LINES, "more line")}`] : shown;
}
