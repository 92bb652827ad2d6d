import type { ModelCall, ToolMove } from "./script.ts";

/** A move as a call of one of the tools that the request offers. */
export function toolFor(move: ToolMove, { format }: ModelCall): [name: string, input: object] {
  if ("call" in move) return [move.call, move.input];
  throw new Error(`The scripted model has no tool for ${JSON.stringify(move)} in ${format}.`);
}
