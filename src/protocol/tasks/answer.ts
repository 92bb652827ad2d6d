const [OPEN, CLOSE] = ["<change-description>", "</change-description>"];

export interface Description {
  readonly title: string;
  readonly body: string;
}

export const DESCRIBE_INSTRUCTION = `If you changed any files, end your last message with a description of all your changes, in this form:

${OPEN}
A title of at most 72 characters, in the imperative

A few plain sentences on what changed and why.
${CLOSE}

It is published as the commit message and the pull request, where anyone may read it. The prompt is private. So describe the code, do not quote the prompt, and leave out people, customers, credentials and internal addresses. Do not say whether tests pass: they are run and reported separately.`;

/** An agent's text for a person to read, with words in place of the marks around its description. */
export function withoutMarks(text: string): string {
  return text.replaceAll(OPEN, "The description for the commit:").replaceAll(CLOSE, "");
}

/** Where a mark may begin that the next piece of streamed text will finish. The text's length if nowhere. */
export function startOfPartialMark(text: string): number {
  const at = text.lastIndexOf("<");
  const rest = text.slice(at);
  return at >= 0 && [OPEN, CLOSE].some((mark) => mark !== rest && mark.startsWith(rest)) ? at : text.length;
}

/** Splits an agent's last message into what is meant for its user and what is meant for publication. */
export function splitAnswer(answer: string): { text: string; description?: Description } {
  const end = answer.lastIndexOf(CLOSE);
  const start = answer.lastIndexOf(OPEN, end);
  if (end < 0 || start < 0) return { text: answer };
  const [before, after] = [answer.slice(0, start).trimEnd(), answer.slice(end + CLOSE.length).trim()];
  // Models like to put such a block in a code fence.
  const fence = after.startsWith("```") ? /(?:^|\n)```\w{0,16}$/.exec(before) : null;
  const parts = fence ? [before.slice(0, fence.index), after.slice(3)] : [before, after];
  const text = parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n\n");

  const [first = "", ...rest] = answer
    .slice(start + OPEN.length, end)
    .trim()
    .split(/\r?\n/);
  const title = first.replace(/^(#+ |title: ?)/i, "").trim();
  return title ? { text, description: { title, body: rest.join("\n").trim() } } : { text };
}
