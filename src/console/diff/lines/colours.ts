import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";

/** Colouring runs on the page's thread, and some grammars are slow on long text. */
const COLOURED_CHARS = 120_000;
const COLOURED_LINE_CHARS = 1000;

const lowlight = createLowlight({ ...common, dockerfile });
lowlight.registerAlias({ xml: ["vue", "svelte", "astro"], json: ["jsonl", "ipynb"], ruby: ["gemfile", "rakefile"] });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** A stretch of a line. */
export interface Span {
  readonly from: number;
  readonly to: number;
  readonly class: string;
}

/** The syntax colours of each of these consecutive lines. None if the language is unknown. */
export function coloursOf(path: string, lines: readonly string[]): Span[][] {
  const language = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const text = lines.map((line) => (line.length > COLOURED_LINE_CHARS ? "" : line)).join("\n");
  if (text.length > COLOURED_CHARS || !lowlight.registered(language)) return [];
  const spans: Span[][] = [[]];
  let column = 0;

  function visit(node: Node, inherited: string): void {
    if (node.type === "element") {
      const [own] = node.properties.className as string[];
      for (const child of node.children) visit(child, own ?? inherited);
    } else if (node.type === "text") {
      for (const [index, piece] of node.value.split("\n").entries()) {
        if (index > 0) spans.push([]);
        const from = index > 0 ? 0 : column;
        column = from + piece.length;
        if (inherited) spans.at(-1)?.push({ from, to: column, class: inherited });
      }
    }
  }
  for (const node of lowlight.highlight(language, text).children) visit(node, "");
  return spans;
}
