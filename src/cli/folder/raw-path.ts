/** A path with one character for each of its bytes. An agent can name a file in any encoding, and git keeps the bytes. */
export type RawPath = string;

export function rawPath(path: string): RawPath {
  return Buffer.from(path).toString("latin1");
}

export function pathBytes(path: RawPath): Buffer {
  return Buffer.from(path, "latin1");
}

export function pathText(path: RawPath): string {
  return pathBytes(path).toString();
}

/** The input of a git command that is given `-z`. */
export function joinFields(fields: readonly RawPath[]): Buffer {
  return pathBytes(fields.map((field) => `${field}\0`).join(""));
}

/** The output of a git command that is given `-z`. */
export function splitFields(output: Buffer): RawPath[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}
