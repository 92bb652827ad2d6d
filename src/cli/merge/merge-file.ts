import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { PaddockError } from "../../protocol/errors.ts";
import { tryGit } from "../folder/git.ts";
import { scratchPath } from "../folder/scratch.ts";

export const LINK_MODE = "120000";
/** How far git looks for a NUL byte before it calls a file text. */
const SNIFFED_BYTES = 8000;

export interface FileVersion {
  /** As git writes it, such as `100644`. */
  readonly mode: string;
  readonly bytes: Buffer;
}

/** A file as the agent found it, as the user has it, and as the agent left it. It may be absent from any of them. */
interface Sides {
  readonly base: FileVersion | undefined;
  readonly ours: FileVersion | undefined;
  readonly theirs: FileVersion | undefined;
  /** The user's git writes this file to disk with CRLF. */
  readonly wantsCrlf: boolean;
}

interface Merged {
  /** Absent if the file is to be deleted. After a conflict, it has conflict markers if it is text, and else is `ours`. */
  readonly file: FileVersion | undefined;
  readonly isConflict: boolean;
}

export function isSame(a: FileVersion | undefined, b: FileVersion | undefined): boolean {
  return a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;
}

/** A three-way merge of one file. Where line endings differ only because of git or an editor, the user's are kept. */
export async function mergeFile({ base, ours, theirs, wantsCrlf }: Sides): Promise<Merged> {
  const other = base ?? theirs;
  const endingsDiffer = ours && other && isMostlyCrlf(ours) !== isMostlyCrlf(other);
  if (!(wantsCrlf || endingsDiffer) || ![base, ours, theirs].every(isText)) return mergeExactly(base, ours, theirs);

  const oursAsLf = withEnding("\n", ours);
  const { file, isConflict } = await mergeExactly(withEnding("\n", base), oursAsLf, withEnding("\n", theirs));
  if (isSame(file, oursAsLf)) return { file: ours, isConflict };
  const isCrlf = ours?.bytes.includes("\n") ? isMostlyCrlf(ours) : wantsCrlf;
  return { file: isCrlf ? withEnding("\r\n", file) : file, isConflict };
}

async function mergeExactly(...[base, ours, theirs]: (FileVersion | undefined)[]): Promise<Merged> {
  const conflict = { file: ours, isConflict: true };
  if (isSame(ours, theirs) || isSame(base, theirs)) return { file: ours, isConflict: false };
  // The mode is left out: on some disks every file is executable, or none.
  if (isSame(base, ours) || (!theirs && base && ours?.bytes.equals(base.bytes))) {
    return { file: theirs, isConflict: false };
  }
  if (!ours || !theirs || [base, ours, theirs].some((side) => side?.mode === LINK_MODE)) return conflict;

  const mode = base?.mode === theirs.mode ? ours.mode : theirs.mode;
  if (ours.bytes.equals(theirs.bytes) || base?.bytes.equals(theirs.bytes)) {
    return { file: { mode, bytes: ours.bytes }, isConflict: false };
  }
  if (base?.bytes.equals(ours.bytes)) return { file: { mode, bytes: theirs.bytes }, isConflict: false };
  if (![base, ours, theirs].every(isText)) return conflict;

  const labels = ["-L", "yours", "-L", "before", "-L", "the agent's"];
  const files = await Promise.all([ours, base, theirs].map(scratchCopy));
  const { exitCode, stdout, stderr } = await tryGit(tmpdir(), ["merge-file", "--stdout", ...labels, ...files]);
  // Up to 127, the exit code is the number of conflicts.
  if (exitCode === null || exitCode > 127) throw new PaddockError("git_failed", stderr.trim());
  return { file: { mode, bytes: stdout }, isConflict: exitCode > 0 };
}

async function scratchCopy(file: FileVersion | undefined): Promise<string> {
  const path = scratchPath();
  await writeFile(path, file?.bytes ?? "");
  return path;
}

function isText(file: FileVersion | undefined): boolean {
  return !file || (file.mode !== LINK_MODE && !file.bytes.subarray(0, SNIFFED_BYTES).includes(0));
}

function isMostlyCrlf({ bytes }: FileVersion): boolean {
  let lead = 0;
  for (let at = bytes.indexOf("\n"); at >= 0; at = bytes.indexOf("\n", at + 1)) lead += bytes[at - 1] === 0x0d ? 1 : -1;
  return lead > 0;
}

function withEnding(ending: "\n" | "\r\n", file: FileVersion | undefined): FileVersion | undefined {
  return file && { ...file, bytes: Buffer.from(file.bytes.toString("latin1").replaceAll(/\r?\n/g, ending), "latin1") };
}
