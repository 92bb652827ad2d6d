/** A text file as editors save it: UTF-8, or the UTF-16 that PowerShell writes. The byte order mark is dropped. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}
