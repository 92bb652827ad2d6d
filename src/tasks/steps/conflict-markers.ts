const NAMED_FILES = 20;
/** More than a marker needs, and room for a file's name. The rest of a longer line is not kept. */
const LINE_CHARS = 300;

/** The files to which a patch adds conflict markers. It reads the patch itself, which is what would be delivered. */
export async function filesWithMarkers(patch: ReadableStream<Uint8Array>): Promise<string[]> {
  const found = new Set<string>();
  let file = "";
  let unfinished = "";
  for await (const text of patch.pipeThrough(new TextDecoderStream())) {
    const lines = (unfinished + text).split("\n");
    unfinished = String(lines.pop()).slice(0, LINE_CHARS);
    for (const line of lines) {
      if (line.startsWith("+++ ")) file = line.slice(0, LINE_CHARS).replace(/^\+\+\+ "?b\/|"?\t?$/g, "");
      else if (/^\+(<{7}|>{7})( |\r?$)/.test(line) && found.size < NAMED_FILES) found.add(file);
    }
  }
  return [...found];
}
