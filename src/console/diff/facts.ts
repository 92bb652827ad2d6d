import type { DiffFile } from "../../protocol/api/diff-files.ts";
import type { Tone } from "../ui/badge.tsx";
import { hasUnseen } from "./lines/text.tsx";
import type { Line } from "./patch/hunks.ts";

const PLAIN = "100644";
export const LINK = "120000";
const KINDS: Record<string, string> = {
  [PLAIN]: "file",
  100755: "executable",
  [LINK]: "symbolic link",
  160000: "submodule",
};

/** What has happened to a file besides changes to its lines. */
export function factsOf(file: DiffFile): { text: string; tone: Tone }[] {
  const { change, oldMode, newMode } = file;
  const kind = (mode: string): string => KINDS[mode] ?? `mode ${mode}`;
  const mode = newMode ?? oldMode ?? PLAIN;
  const facts: ReturnType<typeof factsOf> = change === "modified" ? [] : [{ text: change, tone: "idle" }];
  if (oldMode && oldMode !== mode) {
    const text = isRetyped(file)
      ? `${kind(oldMode)} → ${kind(mode)}`
      : `${mode === PLAIN ? "no longer" : "now"} executable`;
    facts.push({ text, tone: "warn" });
  } else if (mode !== PLAIN) facts.push({ text: kind(mode), tone: change === "added" ? "warn" : "idle" });
  return facts;
}

/** It was one of a file, a link and a submodule, and is now another. */
function isRetyped({ oldMode, newMode }: DiffFile): boolean {
  return oldMode !== undefined && newMode !== undefined && oldMode.slice(0, 2) !== newMode.slice(0, 2);
}

/** Its two sides are versions of one content. */
export function isEdit(file: DiffFile): boolean {
  return (file.change === "modified" || file.change === "renamed") && !isRetyped(file);
}

/** The ending that these lines all have, if they agree. */
export function sharedEnding(lines: readonly Line[]): Line["ending"] | undefined {
  const endings = new Set(lines.map(({ ending }) => ending).filter((ending) => ending !== "none"));
  return endings.size === 1 ? [...endings][0] : undefined;
}

/** What a reader could overlook in a file's lines. */
export function remarksOn(lines: readonly Line[]): string[] {
  const [before, after] = [
    sharedEnding(lines.filter((line) => line.old)),
    sharedEnding(lines.filter((line) => line.new)),
  ];
  return [
    before && after && before !== after && `Line endings change from ${before} to ${after}.`,
    lines.some(({ kind, text }) => kind === "addition" && hasUnseen(text)) &&
      "Added lines have invisible or bidirectional characters, or bytes that are not UTF-8. Each is spelt out in a box.",
  ].filter((remark) => typeof remark === "string");
}
