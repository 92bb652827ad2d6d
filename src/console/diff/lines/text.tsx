import type { ComponentChildren, JSX } from "preact";
import { STRAY_BYTE } from "../patch/hunks.ts";
import type { Span } from "./colouring.ts";

/** Characters that take no room, reorder text or pass for a space. An emoji's own variation selector is left alone. */
const UNSEEN = /(?![\t ]|(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{DI}\u2800]/gu;
/** In a name, also tabs, and spaces that are doubled or at the edge of a part. */
const UNSEEN_IN_NAME = new RegExp(`${UNSEEN.source}|\\t|(?<=^|[ /]) | (?=$|[ /])`, "gu");
/** Past this many in one text they are spelt without a box each, which the browser could not lay out in time. */
const BOXED = 200;

export function hasUnseen(text: string): boolean {
  return text.search(UNSEEN) !== -1;
}

/** A line of code, with nothing in it hidden. */
export function Code({ text, spans = [] }: { text: string; spans?: readonly Span[] | undefined }): JSX.Element {
  const cuts = [...new Set([0, ...spans.flatMap(({ from, to }) => [from, to]), text.length])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((to, index) => {
    const from = cuts[index] ?? 0;
    const classes = spans.filter((span) => span.from <= from && to <= span.to).map((span) => span.class);
    const piece = spelt(text.slice(from, to), UNSEEN);
    return classes.length > 0 ? <span class={classes.join(" ")}>{piece}</span> : piece;
  });
  return <>{pieces}</>;
}

/** A file's name or path, with nothing in it hidden. */
export function Name({ text }: { text: string }): JSX.Element {
  return <>{spelt(text, UNSEEN_IN_NAME)}</>;
}

function spelt(text: string, unseen: RegExp): ComponentChildren {
  const matches = [...text.matchAll(unseen)];
  if (matches.length === 0) return text;
  if (matches.length > BOXED) return text.replaceAll(unseen, (character) => `‹${nameOf(character)}›`);
  let at = 0;
  const pieces = matches.flatMap(({ 0: character, index }) => {
    const before = text.slice(at, index);
    at = index + character.length;
    return [before, <mark key={index}>{nameOf(character)}</mark>];
  });
  return [...pieces, text.slice(at)];
}

function nameOf(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = (value: number): string => value.toString(16).toUpperCase();
  if (code >> 8 === STRAY_BYTE >> 8) return `0x${hex(code - STRAY_BYTE)}`;
  const known = { " ": "space", "\t": "tab", "\n": "LF", "\r": "CR", "\ufeff": "BOM" }[character];
  return known ?? `U+${hex(code).padStart(4, "0")}`;
}
