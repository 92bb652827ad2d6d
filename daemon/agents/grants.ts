import { createHash } from "node:crypto";
import { isAbsolute, normalize } from "node:path";
import { clip } from "./clip.ts";
import type { ToolCall } from "./tool-call.ts";

const NAME_BYTES = 2000;

/** What has been allowed for the rest of the session, as hashes. */
export interface Grants {
  allows(grant: string): boolean;
  allow(grant: string): void;
}

/** What allowing a call for the rest of the session would allow. */
export interface Scope {
  /** The words that the user is shown, as the request's `sessionScope`. */
  readonly label: string;
  /** A later call goes ahead unasked if all of its own have been granted. */
  readonly grants: readonly string[];
  /** A wider grant that covers the call too, and that is no longer given out. */
  readonly coveredBy?: string;
}

/** For a call of which too little is known to recognise it again. */
export const ONLY_THIS_CALL: Scope = { label: "nothing more than this call", grants: [] };

export function isGranted({ grants, coveredBy }: Scope, granted: Grants): boolean {
  if (coveredBy !== undefined && granted.allows(coveredBy)) return true;
  return grants.length > 0 && grants.every((grant) => granted.allows(grant));
}

export function sameCall({ tool, input }: ToolCall): Scope {
  return { label: `${shown(tool)} with exactly this input`, grants: [hash("call", tool, input)] };
}

export function sameCommand(tool: string, command: string, cwd: string): Scope {
  return {
    label: `exactly this command in ${shown(cwd)}`,
    grants: [hash("command", cwd, command)],
    // Paddock 0.1.0 granted a command whatever its folder, and said so.
    coveredBy: hash(tool, command),
  };
}

/** For a call that only creates or edits `paths`. */
export function sameFiles(use: ToolCall, paths: readonly string[]): Scope {
  const names = paths.map((path) => JSON.stringify(path)).join(", ");
  // The label must name each file in full, and in a way that cannot mean another.
  const isPlain = (path: string): boolean => isAbsolute(path) && normalize(path) === path;
  if (paths.length === 0 || !paths.every(isPlain) || Buffer.byteLength(names) > NAME_BYTES) return sameCall(use);
  return { label: `any edit to ${names}`, grants: paths.map((path) => hash("edit", "file", path)) };
}

function shown(name: string): string {
  return clip(name, NAME_BYTES).text;
}

function hash(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}
