const FENCE = /^ {0,3}(```|~~~)/;
const HEADING = /^ {0,3}#{1,6}[ \t]+(\S.*)/;
/** The headings under which templates ask what a change is. */
const ABOUT_THE_CHANGE = /summary|descri|overview|\bwhat\b|proposed|changes\b|purpose|motivation/;
const NOT_FOR_PROSE = /type|kind|check|breaking|test|current/;

interface Section {
  /** Its heading's words. The text before the first heading has none. */
  readonly title: string | undefined;
  readonly lines: string[];
}

/**
 * Puts a description into a repository's template, under the heading that asks for it. The rest stays for a person to
 * fill in, so no box is ticked. A description that uses the template's headings gains only those that it lacks.
 */
export function inTemplate(description: string, template: string): string {
  const sections = sectionsOf(template);
  const used = new Set(sectionsOf(description).flatMap(({ title }) => title ?? []));
  if (sections.some(({ title }) => title !== undefined && used.has(title))) {
    const missing = sections.filter(({ title }) => title !== undefined && !used.has(title));
    return paragraphs([description, ...missing.map(({ lines }) => lines.join("\n"))]);
  }
  const place = sections.find(({ title = "" }) => ABOUT_THE_CHANGE.test(title) && !NOT_FOR_PROSE.test(title));
  const parts = sections.flatMap((section) => {
    const [heading = "", ...rest] = section.lines;
    return section === place ? [heading, description, rest.join("\n")] : section.lines.join("\n");
  });
  return paragraphs(place ? parts : [description, ...parts]);
}

function sectionsOf(markdown: string): Section[] {
  const sections: Section[] = [{ title: undefined, lines: [] }];
  let [isCode, isComment] = [false, false];
  for (const line of markdown.split(/\r?\n/)) {
    const heading = isCode || isComment ? undefined : HEADING.exec(line)?.[1];
    if (heading) sections.push({ title: wordsOf(heading), lines: [] });
    sections.at(-1)?.lines.push(line);
    if (!isComment && FENCE.test(line)) isCode = !isCode;
    const [opens, closes] = [line.lastIndexOf("<!--"), line.lastIndexOf("-->")];
    if (!isCode && opens !== closes) isComment = opens > closes;
  }
  return sections;
}

function wordsOf(heading: string): string {
  return heading
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

function paragraphs(parts: readonly string[]): string {
  return parts
    .map((part) => part.replace(/^\n+/, "").trimEnd())
    .filter(Boolean)
    .join("\n\n");
}
