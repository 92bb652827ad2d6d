import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { screen } from "../output/screen.ts";
import { misuse } from "./misuse.ts";

let lines: AsyncIterator<string> | undefined;
/** A read cannot be cancelled, so one may be left over from a question that was given up. */
let reading: Promise<void> | undefined;
/** Takes the next line. While no question is open it drops the line, which was meant for the one given up. */
let take: ((line: string | undefined) => void) | undefined;

/** One line from stdin. There is none if the input has ended, or if `signal` aborts first. */
export async function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  if (signal?.aborted || (!lines && process.stdin.readableEnded)) return undefined;
  // The terminal keeps its own line editing, and so Ctrl-C stays a signal.
  lines ??= createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]();
  screen.endLine();
  screen.write(`${question} `);
  reading ??= lines.next().then(({ value }) => {
    reading = undefined;
    take?.(value);
  });
  const giveUp = (): void => take?.(undefined);
  signal?.addEventListener("abort", giveUp);
  const answer = await new Promise<string | undefined>((resolve, reject) => {
    take = resolve;
    reading?.catch(reject);
  });
  take = undefined;
  signal?.removeEventListener("abort", giveUp);
  if (process.stdin.isTTY && answer !== undefined) screen.lineEnded();
  screen.endLine();
  return answer?.trim();
}

/** Throws unless the user says yes. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw misuse(`${question} There is no terminal to ask at, so add --yes.`);
  if (!/^y(es)?$/i.test((await ask(`${question} [y/N]`)) ?? "")) throw misuse("Nothing was changed.");
}

/** From a pipe, or typed unseen. An argument would end up in the shell's history and in `ps`. */
export async function readSecret(question: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).trim();
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: true });
  screen.write(`${question} `);
  const secret = await new Promise<string>((resolve) => {
    let typed = "";
    reader.on("close", () => resolve(typed));
    reader.on("line", (line) => {
      typed += line;
      // The lines of one paste come at once, and the first may be empty.
      if (typed.trim()) setImmediate(() => resolve(typed));
    });
  });
  reader.close();
  screen.endLine();
  return secret.trim();
}
