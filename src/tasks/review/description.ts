import { type DescribedFile, describeChanges } from "../../protocol/describe-changes.ts";
import { inert } from "./inert-text.ts";
import { RECEIPT_TITLE } from "./receipt.ts";

const [OPEN, CLOSE] = ["<change-description>", "</change-description>"];
const TITLE_CHARS = 100;
const BODY_CHARS = 8000;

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

/** Parts an agent's last message into what is meant for its user and what is meant for publication. */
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

/** The title and body of a commit or a pull request. Nothing of the answer is in them but its block for publication. */
export function describeWork(answer: string | undefined, files: readonly DescribedFile[]): Description {
  const written = splitAnswer(answer ?? "").description;
  const described = written && publishable(written);
  return described?.title ? described : publishable(describeChanges(files));
}

function publishable({ title, body }: Description): Description {
  const lines = inert(body).split("\n");
  const own = lines.filter((line) => !line.toLowerCase().includes(RECEIPT_TITLE.toLowerCase()));
  return {
    title: cut(inert(title).replaceAll(/\s+/g, " ").trim(), TITLE_CHARS),
    body: cut(own.join("\n").trim(), BODY_CHARS),
  };
}

function cut(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars - 1).toWellFormed()}…` : text;
}
