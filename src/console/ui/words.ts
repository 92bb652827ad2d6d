import { messageOf } from "../../protocol/errors.ts";
import { isUnanswered } from "../state/connection.ts";

/** A failure as the console words it. */
export function wordsFor(error: unknown): string {
  if (isUnanswered(error)) return "Paddock did not answer. It is safe to try again: nothing will be done twice.";
  // The server names a field as the API spells it: "name: may not be empty".
  return messageOf(error).replace(/^([a-z]+): (?=may|must|is)/, "The $1 ");
}
