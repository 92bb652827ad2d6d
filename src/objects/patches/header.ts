import { Buffer } from "node:buffer";
import { PaddockError } from "../../protocol/errors.ts";

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
/** Git quotes a path with unusual bytes as C would. */
const PATH = String.raw`"(?:[^"\\\n]|\\[0-7]{3}|\\[abtnvfr"\\])+"|[^\0-\x1f"\\]+`;
const HEADER = new RegExp(
  [
    String.raw`^diff --git (?<both>[^\n]+)\n`,
    String.raw`(?:old mode (?<oldMode>\d+)\nnew mode (?<newMode>\d+)\n|deleted file mode (?<deleted>\d+)\n|new file mode (?<added>\d+)\n)?`,
    String.raw`(?:similarity index \d+%\nrename from (?<from>${PATH})\nrename to (?<to>${PATH})\n)?`,
    String.raw`(?:index (?<oldBlob>\w+)\.\.(?<newBlob>\w+)(?: (?<mode>\d+))?\n)?`,
    String.raw`(?:--- (?<minus>${PATH})\t?\n\+\+\+ (?<plus>${PATH})\t?\n)?$`,
  ].join(""),
);

export interface Header {
  readonly change: "added" | "modified" | "deleted" | "renamed";
  readonly path: string;
  /** As git wrote it. Names that are not UTF-8 can differ here alone. */
  readonly writtenPath: string;
  readonly from: string | undefined;
  readonly oldMode: string | undefined;
  readonly newMode: string | undefined;
  /** Git's ids of the content. Absent if only the name or the mode changes. */
  readonly oldBlob: string | undefined;
  readonly newBlob: string | undefined;
}

/** Reads the lines before a file's content, given with one character for each byte. */
export function headerOf(text: string): Header {
  const { both = "", added, deleted, mode, minus, plus, ...fields } = HEADER.exec(text)?.groups ?? malformed();
  // Unless it was renamed, the first line has the same path twice.
  const half = both.slice(0, both.length >> 1).replace("a/", "");
  const [from, to] = [fields.from ?? half, fields.to ?? half];
  const [a, b] = [from.replace(/^"?/, "$&a/"), to.replace(/^"?/, "$&b/")];
  const namesAgree = !minus || (minus === (added ? "/dev/null" : a) && plus === (deleted ? "/dev/null" : b));
  if (both !== `${a} ${b}` || !namesAgree || (fields.from && (added ?? deleted))) malformed();
  return {
    change: added ? "added" : deleted ? "deleted" : fields.from ? "renamed" : "modified",
    path: pathOf(to),
    writtenPath: to,
    from: fields.from && pathOf(from),
    oldMode: fields.oldMode ?? deleted ?? mode,
    newMode: fields.newMode ?? added ?? mode,
    oldBlob: fields.oldBlob,
    newBlob: fields.newBlob,
  };
}

/** `git apply` takes more forms than git writes, and a change in any of them would be applied without being shown. */
export function malformed(): never {
  const cause = "This patch is not as git writes one, so a program in the sandbox may have altered it.";
  throw new PaddockError("git_failed", `${cause} Do not apply it without reading all of it.`);
}

function pathOf(written: string): string {
  const byteOf = (_: string, code: string): string =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code);
  const bytes = written.startsWith('"') ? written.slice(1, -1).replaceAll(/\\([0-7]{3}|.)/g, byteOf) : written;
  return Buffer.from(bytes, "latin1").toString();
}
