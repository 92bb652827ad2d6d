/** A path with one character for each of its bytes. An agent can name a file in any encoding, and git keeps the bytes. */
export type RawPath = string;

export function rawPath(text: string): RawPath {
  return Buffer.from(text).toString("latin1");
}

export function pathBytes(path: RawPath): Buffer {
  return Buffer.from(path, "latin1");
}

export function pathText(path: RawPath): string {
  return pathBytes(path).toString();
}
