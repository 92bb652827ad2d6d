import { Buffer } from "node:buffer";
import * as z from "zod";
import { fileRoutes } from "../../protocol/api/files.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { inSandbox, tool } from "./tool.ts";

const { toolResultBytes, toolEditBytes } = limits;
const { startLine, endLine } = fileRoutes.readFile.input.shape;

const path = z.string().describe("Relative to /workspace, or absolute and inside it.");
const file = { ...inSandbox, path };
const folder = { ...inSandbox, path: path.default(".") };

export const fileTools = {
  read_file: tool({
    title: "Read a file",
    description: "Read a text file, or a range of its lines. If it is long, a note after it says where to go on.",
    effect: "reads",
    input: z.strictObject({ ...file, startLine, endLine }),
    async run(paddock, { sandbox, ...query }) {
      const { text, truncated } = await leadingText(await paddock.sandbox(sandbox).readFile(query), toolResultBytes);
      if (text.includes("\0")) throw notText(query.path);
      if (!truncated) return [text];
      const lines = text.slice(0, text.lastIndexOf("\n") + 1);
      if (lines === "") return [text, `[Cut at ${toolResultBytes} bytes, within a line. Use run_command for more.]`];
      const next = (query.startLine ?? 1) + lines.split("\n").length - 1;
      return [lines, `[Cut at ${toolResultBytes} bytes. Go on with startLine ${next}.]`];
    },
  }),

  write_file: tool({
    title: "Write a file",
    description: "Create a text file, and its parent folders, or replace all of an existing one.",
    effect: "changes",
    input: z.strictObject({ ...file, content: z.string() }),
    run: (paddock, { sandbox, path, content }) => paddock.sandbox(sandbox).writeFile({ path, body: content }),
  }),

  edit_file: tool({
    title: "Edit a file",
    description: "Replace one passage of a text file. `oldText` must occur exactly once, white space included.",
    effect: "changes",
    input: z.strictObject({ ...file, oldText: z.string().min(1), newText: z.string() }),
    async run(paddock, { sandbox, path, oldText, newText }) {
      const files = paddock.sandbox(sandbox);
      const response = await files.readFile({ path });
      if (Number(response.headers.get("content-length") ?? 0) > toolEditBytes) {
        await response.body?.cancel();
        throw new PaddockError("too_large", `${path} is over ${toolEditBytes} bytes. Change it with run_command.`);
      }
      const body = replaceOnce(Buffer.from(await response.arrayBuffer()), oldText, newText);
      return files.writeFile({ path, body, ifMatch: response.headers.get("etag") ?? undefined });
    },
  }),

  list_files: tool({
    title: "List a folder",
    description:
      "List a folder's entries, in order of name. It leaves out .git, and enters node_modules only if `path` names it.",
    effect: "reads",
    input: fileRoutes.listFiles.input.pick({ recursive: true, cursor: true }).extend(folder),
    async run(paddock, { sandbox, ...query }) {
      const page = await paddock.sandbox(sandbox).listFiles({ ...query, exclude: [".git", "node_modules"] });
      const items = page.items.filter(({ name }) => name !== ".git");
      return { ...page, items: items.map(({ path, type, size }) => ({ path, type, size })) };
    },
  }),

  search_files: tool({
    title: "Search files",
    description: "Find the lines that hold a pattern, in the files that git does not ignore.",
    effect: "reads",
    input: fileRoutes.searchFiles.input
      .pick({ pattern: true, regex: true, ignoreCase: true, glob: true })
      .extend(folder),
    run: (paddock, { sandbox, ...query }) => paddock.sandbox(sandbox).searchFiles(query),
  }),
};

function notText(path: string): PaddockError {
  return new PaddockError("unsupported", `${path} is not text. Look at it with run_command.`);
}

/** Works on bytes, so that all the rest of the file stays as it was, whatever its encoding. */
function replaceOnce(contents: Buffer, oldText: string, newText: string): Buffer {
  // A model writes \n, whatever the file's own line ending is.
  const usesCrlf = contents[contents.indexOf("\n") - 1] === 0x0d;
  const encode = (text: string): Buffer => Buffer.from(usesCrlf ? text.replaceAll(/\r?\n/g, "\r\n") : text);
  const old = contents.includes(encode(oldText)) ? encode(oldText) : Buffer.from(oldText);
  const at = contents.indexOf(old);
  if (at === -1) throw new PaddockError("conflict", "oldText is not in the file. Read the file again, and copy it.");
  if (contents.includes(old, at + 1)) {
    throw new PaddockError("conflict", "oldText occurs more than once. Add the lines around the one that you mean.");
  }
  return Buffer.concat([contents.subarray(0, at), encode(newText), contents.subarray(at + old.length)]);
}
