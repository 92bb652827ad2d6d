import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { RawPath } from "../../../../src/protocol/raw-path.ts";
import type { Git } from "../git.ts";
import { type Files, named, onDisk } from "./files.ts";
import type { Scratch } from "./scratch.ts";

const NAMES = ["text", "crlf", "eol", "ident", "filter", "working-tree-encoding"] as const;

/** Each is `set`, `unset` or a value, as `git check-attr` prints it. */
export type Attributes = Partial<Record<(typeof NAMES)[number], string>>;

/** The attributes that a commit's `.gitattributes` files give these paths. Paths that have none are absent. */
export async function committedAttributes(
  scratch: Scratch,
  entries: Files,
  paths: readonly RawPath[],
): Promise<Map<RawPath, Attributes>> {
  const files = paths.length > 0 ? named(entries, ".gitattributes") : [];
  if (files.length === 0) return new Map();
  const folder = scratch.newPath();
  for (const [path, content] of await scratch.contents(files)) {
    mkdirSync(onDisk(folder, dirname(path)), { recursive: true });
    writeFileSync(onDisk(folder, path), content);
  }
  return attributesIn(await scratch.gitIn(folder), paths);
}

/** The same by the `.gitattributes` files in a working tree. */
export async function attributesIn(git: Git, paths: readonly RawPath[]): Promise<Map<RawPath, Attributes>> {
  const stdin = paths.map((path) => `${path}\0`).join("");
  const fields = await git.list(["check-attr", "-z", "--stdin", ...NAMES], { stdin });
  const found = new Map<RawPath, Attributes>();
  for (let at = 0; at < fields.length; at += 3) {
    const [path = "", name = "", value] = fields.slice(at, at + 3);
    if (value !== "unspecified") found.set(path, { ...found.get(path), [name]: value });
  }
  return found;
}

/** Under `core.autocrlf`, git converts the line endings of all text that no attribute speaks of. */
export function withAutocrlf(attributes: Attributes | undefined, autocrlf = false): Attributes | undefined {
  const isDecided = attributes?.text ?? attributes?.crlf ?? attributes?.eol;
  return autocrlf && !isDecided ? { ...attributes, text: "auto", eol: "crlf" } : attributes;
}
