import { Lexer, type MarkedToken, type Token } from "marked";
import { PaddockError } from "../../protocol/errors.ts";

// GitHub's page leaves out much that Markdown can hold. A person vouches only for what they could see.

const UNSEEN = /[^\P{Cc}\t\n]|\p{Cf}|\p{Default_Ignorable_Code_Point}/gu;
/** Stand for the `<` and `>` that are not HTML while the HTML is removed. As control characters they are in no text. */
const [LESS, GREATER] = ["\u0001", "\u0002"];

const ATTRIBUTES = `(?:"[^"]*"?|'[^']*'?|[^"'>])*`;
/** A comment, a declaration or a tag. One that is left open swallows the rest of the page. */
const MARKUP = new RegExp(String.raw`<!--.*?(?:-->|$)|<[!?][^>]*>?|<(\/?)([a-z][\w-]*)(${ATTRIBUTES})>?`, "gis");
const HIDING_ELEMENT = /^(script|style|template|noscript|svg|math|rp|video|audio|object)$/i;
const HIDING_ATTRIBUTE = /(?<![\w"'=-])hidden\b|display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0/i;

/** Markdown with only what a reader of GitHub's page sees. Code keeps its HTML, which the page shows. */
export function visibleText(markdown: string): string {
  return render(withoutUnseen(markdown), true);
}

/** Whether the writer addresses `mention` themselves, and not in a quotation, in code or in hidden text. */
export function mentions(markdown: string, mention: string): boolean {
  const pattern = new RegExp(String.raw`(?<![\w@/.-])${mention.replaceAll(".", "\\.")}(?![\w/-]|\.\w)`, "i");
  // A mention that was broken with an unseen character stays broken.
  return (
    pattern.test(markdown) && pattern.test(render(markdown.replaceAll("\r", "").replaceAll(UNSEEN, "\ufffd"), false))
  );
}

/** For a title, which is not Markdown. */
export function withoutUnseen(text: string): string {
  return text.toWellFormed().replaceAll(/\r\n?/g, "\n").replaceAll(UNSEEN, "");
}

function render(markdown: string, withQuoted: boolean): string {
  const all = (tokens: readonly Token[]): string => tokens.map((token) => one(token as MarkedToken)).join("");
  const blocks = (tokens: readonly Token[]): string =>
    tokens
      .map((token) => one(token as MarkedToken).trimEnd())
      .filter(Boolean)
      .join("\n\n");
  const row = (cells: readonly { tokens: Token[] }[]): string =>
    `| ${cells.map((cell) => all(cell.tokens)).join(" | ")} |`;

  function one(token: MarkedToken): string {
    switch (token.type) {
      case "html":
        return token.raw;
      case "def":
      case "checkbox":
        return "";
      case "image":
        return `![](${literal(token.href)})`;
      case "link": {
        const words = all(token.tokens);
        return token.raw.startsWith("[") && words.trim() ? `[${words}](${literal(token.href)})` : words;
      }
      case "code": {
        const fence = /^ *(`{3,}|~{3,})/.exec(token.raw)?.[1] ?? "````";
        const [language] = /^[\w+#-]{0,16}/.exec(token.lang ?? "") ?? [];
        return withQuoted ? `${fence}${language}\n${literal(token.text)}\n${fence}` : "";
      }
      case "codespan":
        return withQuoted ? literal(token.raw) : " ";
      case "blockquote":
        return withQuoted ? blocks(token.tokens).replaceAll(/^/gm, `${GREATER} `) : "";
      case "list":
        return token.items
          .map(
            ({ raw, tokens }) =>
              `${/^\S+( \[[ x]\])?/i.exec(raw.trim())?.[0]} ${blocks(tokens).replaceAll(/\n+/g, "\n  ")}`,
          )
          .join("\n");
      case "table":
        return [row(token.header), `|${" --- |".repeat(token.header.length)}`, ...token.rows.map(row)].join("\n");
      case "heading":
        return `${"#".repeat(token.depth)} ${all(token.tokens)}`;
      case "strong":
      case "em":
      case "del": {
        const mark = token.raw.slice(0, (token.raw.length - token.text.length) / 2);
        return `${mark}${all(token.tokens)}${mark}`;
      }
      default:
        // A footnote shows only if something refers to it.
        if ("tokens" in token && token.tokens) return all(token.tokens).replace(/^ *\[\^[^\]\s]+\]:.*/ms, "");
        return literal(token.raw);
    }
  }

  return withoutHtml(unlessTooDeep(() => blocks(Lexer.lex(markdown))))
    .replaceAll(/&#(x[\da-f]{1,6}|\d{1,7});/gi, (entity, digits) => (spellsUnseen(digits) ? "" : entity))
    .replaceAll(LESS, "<")
    .replaceAll(GREATER, ">")
    .trim();
}

/** Thousands of nested quotations or lists exhaust the stack. */
function unlessTooDeep(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new PaddockError("invalid_argument", "The text is nested too deeply to tell what GitHub shows of it.");
  }
}

function literal(text: string): string {
  return text.replaceAll("<", LESS).replaceAll(">", GREATER);
}

function spellsUnseen(digits: string): boolean {
  return withoutUnseen(String.fromCodePoint(Math.min(Number(`0${digits}`), 0x10ffff))) === "";
}

/** Drops all markup, and the contents of the elements that do not show theirs. */
function withoutHtml(html: string): string {
  let [kept, position, hiddenBy, depth] = ["", 0, "", 0];
  for (const { 0: markup, 1: slash, 2: name = "", 3: attributes = "", index } of html.matchAll(MARKUP)) {
    if (depth === 0) kept += html.slice(position, index);
    position = index + markup.length;
    const hides = !slash && (HIDING_ELEMENT.test(name) || HIDING_ATTRIBUTE.test(attributes));
    if (depth === 0 && hides) hiddenBy = name.toLowerCase();
    if (name.toLowerCase() === hiddenBy && (depth > 0 || hides)) depth += slash ? -1 : 1;
  }
  return depth === 0 ? kept + html.slice(position) : kept;
}
