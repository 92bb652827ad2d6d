import { Mutex } from "async-mutex";

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

/** Some grammars take minutes over text that is not code, so they run in a worker, which is ended after this long. */
const COLOURING_MS = 2000;

/** A stretch of a line. */
export interface Span {
  readonly from: number;
  readonly to: number;
  readonly class: string;
}

export interface Passage {
  readonly path: string;
  /** They follow one another in the file. */
  readonly lines: readonly string[];
}

const rules = { createScriptURL: (_: string): string => "/assets/colours.js" };
const policy = typeof trustedTypes === "object" ? trustedTypes.createPolicy("colours", rules) : rules;
const turns = new Mutex();
let worker: Worker | undefined;

/** The syntax colours of each line. None if the language is unknown, or they take too long or are no longer wanted. */
export function coloursOf(passage: Passage, unwanted: AbortSignal): Promise<Span[][]> {
  return turns.runExclusive(() => (unwanted.aborted ? [] : ask(passage)));
}

function ask(passage: Passage): Promise<Span[][]> {
  const { promise, resolve } = Promise.withResolvers<Span[][]>();
  let timer: number | undefined;
  function giveUp(): void {
    console.warn(`${passage.path} is shown without syntax colours.`);
    worker?.terminate();
    worker = undefined;
    resolve([]);
  }
  worker ??= new Worker(policy.createScriptURL(""), { type: "module" });
  worker.onerror = giveUp;
  worker.onmessage = ({ data }: MessageEvent<Span[][] | "begun">) => {
    if (data === "begun") timer = setTimeout(giveUp, COLOURING_MS);
    else resolve(data);
  };
  worker.postMessage(passage);
  return promise.finally(() => clearTimeout(timer));
}
