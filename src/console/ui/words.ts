import { messageOf } from "../../protocol/errors.ts";
import { plain } from "../../protocol/plain-text.ts";
import { isUnanswered } from "../state/connection.ts";

/** The server's advice is for a caller of the API, and names its fields and routes. */
const REWORDINGS: readonly [RegExp, string][] = [
  [/^([a-z]+): (?=may |must |is )/, "The $1 "],
  [/(its )?budget\.(tokens|usd)/, "the budget"],
  [/monthlyUsd/, "monthly quota"],
  [/Give it a larger timeoutMs/, "Its changes are kept, and a reply lets the agent go on"],
  [/consent with allowCiChanges/, "use “Allow CI changes”"],
  [/turn it off with `install: false`/, "skip it in a copy of the task"],
  [/Raise its timeoutMs first/, "Let it go on for longer first"],
  [/store a key with PUT \/v1\/providers\/\S+\/key/i, "set a key under Settings, Providers"],
  [/It rejects the API key in its egress rule\./, "It rejects the API key. Set another under Settings, Providers."],
  [/PUT \/v1\/egress-rules\/([\w-]+)/, "“paddock rules set $1 --secret-stdin”"],
];

/** A failure, or the reason for one, as the console words it. */
export function wordsFor(error: unknown): string {
  if (isUnanswered(error)) return "Paddock did not answer. It is safe to try again: nothing will be done twice.";
  return REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), messageOf(error));
}

/** A reason's first paragraph, and then the output of what failed. */
export function causeOf(reason = ""): string[] {
  return wordsFor(plain(reason)).split("\n\n");
}
