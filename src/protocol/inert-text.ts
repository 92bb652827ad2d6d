import { plain } from "./plain-text.ts";

/** Takes no room on the page, and breaks the syntax that it stands in: in Markdown and in a commit message alike. */
const ZERO_WIDTH_SPACE = "\u200b";

/** Each matches the place where the break goes. */
const SYNTAX = [
  // A mention. An e-mail address is none.
  /(?<=(?<![a-z\d])@)/,
  // A reference to an issue, which a word such as "fixes" would close.
  /(?<=#|\bgh\\?-|\/(?:issues|pull|merge_requests)\\?\/)(?=\d)/,
  // HTML, and an entity, which could spell any of the others.
  /(?<=<)(?=[a-z/!?])|(?<=&)(?=#|\w{1,32};)/,
  // The address of a link or an image.
  /(?<=\])(?=[(:[])/,
  // An order to skip CI.
  /(?<=\[)(?= ?(?:skip|no|ci|actions)\b)|(?<=\*no_)(?=ci)/,
  // A trailer such as `Signed-off-by:`, and a bot's command such as `/merge`.
  /^(?= {0,8}(?:[a-z]{1,32}-[\w-]{1,64} ?:|\/[a-z]))/,
];
const ANY_SYNTAX = new RegExp(SYNTAX.map(({ source }) => source).join("|"), "gim");

/** Makes an agent's text safe to publish. It reads the same, but mentions nobody, closes no issue and skips no CI. */
export function inert(text: string): string {
  return (
    plain(text.toWellFormed().replaceAll(/\r\n?|[\u0085\u2028\u2029]/g, "\n"))
      .replaceAll(/\p{Cf}/gu, "")
      // A code fence that is left open would swallow whatever follows the text.
      .replaceAll(/`{3,}|~{3,}/g, " ")
      .replaceAll(ANY_SYNTAX, ZERO_WIDTH_SPACE)
  );
}
