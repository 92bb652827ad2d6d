import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";
import type { Passage, Span } from "./colouring.ts";

/** A line with more would take the page too long to draw. */
const LINE_SPANS = 300;

const lowlight = createLowlight({ ...common, dockerfile });
lowlight.registerAlias({ xml: ["vue", "svelte", "astro"], json: ["jsonl", "ipynb"], ruby: ["gemfile", "rakefile"] });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

addEventListener("message", ({ data }: MessageEvent<Passage>) => {
  // So that the time to fetch the grammars does not count against it.
  postMessage("begun");
  postMessage(spansOf(data));
});

function spansOf({ path, lines }: Passage): Span[][] {
  const language = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  if (!lowlight.registered(language)) return [];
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
  for (const node of lowlight.highlight(language, lines.join("\n")).children) visit(node, "");
  return spans.map((each) => (each.length > LINE_SPANS ? [] : each));
}
