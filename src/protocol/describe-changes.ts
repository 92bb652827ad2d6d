import type { ChangedFile } from "./api/diff-files.ts";
import { limits } from "./limits/index.ts";
import { shortened, visible } from "./plain-text.ts";
import { plural } from "./quantities.ts";

export type DescribedFile = Pick<ChangedFile, "path" | "change" | "from">;

const SUBJECT_CHARS = 72;
const LISTED_FILES = 20;
const LISTED_PATH_CHARS = 200;
const VERBS = { added: "Add", modified: "Update", deleted: "Remove", renamed: "Rename" } as const;

/**
 * A title and a body for a commit or a pull request, such as "Update form.ts and form.test.ts in src/login".
 *
 * They are made from the changed paths alone, which whoever reads them can see anyway. A prompt is private, and so is
 * the agent's reply, which may repeat it.
 */
export function describeChanges(files: readonly DescribedFile[]): { title: string; body: string } {
  const lines = files.slice(0, LISTED_FILES).map((file) => `- ${sentenceFor(file)}`);
  if (files.length > LISTED_FILES) lines.push(`- Change ${plural(files.length - LISTED_FILES, "more file")}`);
  return { title: titleFor(files), body: files.length > 1 ? lines.join("\n") : "" };
}

export function commitMessageFor(files: readonly DescribedFile[]): string {
  const { title, body } = describeChanges(files);
  return body ? `${title}\n\n${body}` : title;
}

/** The most exact title that fits. */
function titleFor(files: readonly DescribedFile[]): string {
  const [first] = files;
  const verb = first && files.every(({ change }) => change === first.change) ? VERBS[first.change] : "Update";
  const folder = commonFolder(files.map(({ path }) => path));
  const where = folder ? ` in ${printablePath(folder.slice(0, -1))}` : "";
  const names = files.slice(0, LISTED_FILES).map(({ path }) => printablePath(path.slice(folder.length)));
  const count = `${verb} ${plural(files.length, "file")}`;
  const titles = [
    first && files.length === 1 && sentenceFor(first),
    first && files.length === names.length && `${verb} ${new Intl.ListFormat("en-GB").format(names)}${where}`,
    files.length > 1 && `${verb} ${names[0]} and ${plural(files.length - 1, "more file")}${where}`,
    count + where,
  ];
  return titles.find((title) => title && title.length <= SUBJECT_CHARS) || count;
}

function sentenceFor({ path, change, from }: DescribedFile): string {
  return `${VERBS[change]} ${from === undefined ? "" : `${printablePath(from)} to `}${printablePath(path)}`;
}

/** With a slash at its end, unless it is empty. */
function commonFolder([first = "", ...others]: string[]): string {
  const folders = [...first.matchAll(/\//g)].map(({ index }) => first.slice(0, index + 1));
  return folders.findLast((folder) => others.every((path) => path.startsWith(folder))) ?? "";
}

/** The agent chooses file names, and a line break in one could start a trailer such as `Signed-off-by:`. */
function printablePath(path: string): string {
  const text = visible(path).replaceAll(/\s/g, " ");
  return text.length > LISTED_PATH_CHARS ? `…${text.slice(-LISTED_PATH_CHARS)}` : text;
}

/** A commit's message as the text of a pull request. */
export function titleAndBody(message: string): { title: string; body: string } {
  const [title = "", ...rest] = message.trim().split("\n");
  return { title: shortened(title.trim(), limits.nameChars), body: rest.join("\n").trim() };
}
