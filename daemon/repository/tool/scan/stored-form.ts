import { spawnSync } from "node:child_process";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import { SYSTEM_PATH } from "../git.ts";
import type { Attributes } from "./attributes.ts";
import type { Entry } from "./files.ts";
import type { Scratch } from "./scratch.ts";

export interface WorkingFile {
  readonly path: RawPath;
  readonly content: Buffer;
  readonly attributes: Attributes;
  /** What the starting commit has at its path. */
  readonly original: Entry | undefined;
}

/**
 * Undoes what a checkout does to a file, so that it can be compared with a commit's. Unlike git's own conversion,
 * this runs no filter and drops nothing but line endings: whatever else was written stays in the diff.
 */
export async function storedForm(scratch: Scratch, file: WorkingFile): Promise<Buffer> {
  const { path, content, attributes, original } = file;
  const isOriginal = (bytes: Buffer): boolean => scratch.idOf(bytes) === original?.id;
  if (attributes.filter === "lfs") return content;
  let text = recoded(content, encodingOf(attributes)?.replace(/[LB]E-BOM$/i, ""), "UTF-8").toString("latin1");
  if (attributes.ident === "set" && original) text = text.replaceAll(`$Id: ${original.id} $`, () => "$Id$");
  const asItIs = Buffer.from(text, "latin1");

  const kind = textKind(attributes);
  if (!kind || !text.includes("\r\n") || (kind === "auto" && looksBinary(text))) return asItIs;
  const normalized = Buffer.from(text.replaceAll("\r\n", "\n"), "latin1");
  if (!original || isOriginal(normalized)) return normalized;

  // The commit may hold CRLF in spite of its rules.
  const [[, committed] = [path, normalized]] = await scratch.contents([[path, original]]);
  if (kind === "auto") return committed.includes("\r\n") ? asItIs : normalized;
  return workingForm(committed, attributes).equals(content) ? committed : normalized;
}

/** What a checkout makes of a file's line endings and encoding. */
export function workingForm(stored: Buffer, attributes: Attributes): Buffer {
  let text = stored.toString("latin1");
  const kind = attributes.eol === "crlf" ? textKind(attributes) : undefined;
  if (kind === "text" || (kind === "auto" && !text.includes("\r") && !looksBinary(text))) {
    text = text.replaceAll(/\r?\n/g, "\r\n");
  }
  const encoding = encodingOf(attributes);
  const mark = /-BOM$/i.test(encoding ?? "") ? "\xEF\xBB\xBF" : "";
  return recoded(Buffer.from(mark + text, "latin1"), "UTF-8", encoding?.replace(/-BOM$/i, ""));
}

function textKind({ text, crlf, eol }: Attributes): "text" | "auto" | undefined {
  const said = text ?? crlf ?? (eol === "lf" || eol === "crlf" ? "set" : "unset");
  if (said === "auto") return "auto";
  return said === "set" || said === "input" ? "text" : undefined;
}

/** git's own test: a NUL, a CR by itself, or more than one control character in 128. */
function looksBinary(text: string): boolean {
  const controls = text.match(/[^\b\t\n\f\r -~\x80-\xFF]/g)?.filter((each) => each !== "\x1B").length ?? 0;
  return /\0|\r(?!\n)/.test(text) || controls > (text.length - controls) >> 7;
}

function encodingOf({ "working-tree-encoding": encoding }: Attributes): string | undefined {
  return encoding === "set" || encoding === "unset" ? undefined : encoding;
}

/** A file that is not in the encoding which its attribute names is taken as it is. */
function recoded(content: Buffer, from: string | undefined, to: string | undefined): Buffer {
  if (!from || !to) return content;
  const options = { input: content, env: { PATH: SYSTEM_PATH }, maxBuffer: Number.POSITIVE_INFINITY };
  const { status, stdout } = spawnSync("iconv", ["-f", from, "-t", to], options);
  return status === 0 ? stdout : content;
}
