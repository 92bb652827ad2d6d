import { pathBytes, type RawPath } from "../../protocol/raw-path.ts";

/** The input of a git command that is given `-z`. */
export function joinFields(fields: readonly RawPath[]): Buffer {
  return pathBytes(fields.map((field) => `${field}\0`).join(""));
}

/** The output of a git command that is given `-z`. */
export function splitFields(output: Buffer): RawPath[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}
