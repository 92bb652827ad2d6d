import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";

// The lexer recurses, and is slow on some long text.
const PARSED_CHARS = 20_000;

/** Markdown as elements. HTML in it is shown as text, and an image as a link, so nothing is loaded. */
export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="markdown">{useMemo(() => parse(text), [text])}</div>;
}

function parse(text: string): ComponentChildren {
  try {
    if (text.length <= PARSED_CHARS) return all(Lexer.lex(text));
  } catch (error) {
    console.warn("This text is shown as it is.", error);
  }
  return <p class="verbatim">{text}</p>;
}

function all(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map(one);
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return <h3>{all(token.tokens)}</h3>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return <token.type>{all(token.tokens)}</token.type>;
    case "br":
    case "hr":
      return <token.type />;
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "table":
      return table(token);
    case "link":
      return link(token.href, all(token.tokens));
    case "image":
      return link(token.href, token.text || token.href);
    case "text":
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.text);
    case "escape":
      return token.text;
    case "def":
      return null;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    default:
      return token.raw;
  }
}

function link(written: string, text: ComponentChildren): ComponentChildren {
  const href = decodeHTMLStrict(written);
  // Such as a file's path, which no browser can open from here.
  if (!/^https?:\/\//i.test(href))
    return (
      <>
        {text} <small>({href})</small>
      </>
    );
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const row = (Cell: "th" | "td", cells: Tokens.TableCell[]): JSX.Element => (
    <tr>
      {cells.map((cell, column) => (
        <Cell key={column}>{all(cell.tokens)}</Cell>
      ))}
    </tr>
  );
  return (
    <table>
      <thead>{row("th", header)}</thead>
      <tbody>{rows.map((cells) => row("td", cells))}</tbody>
    </table>
  );
}
