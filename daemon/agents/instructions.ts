import { limits } from "../../src/protocol/limits/index.ts";
import type { Setup } from "./adapter.ts";
import { foldersDownTo } from "./folders.ts";

interface InstructionFile {
  readonly path: string;
  readonly text: string;
}

/** The instruction files of each folder down to the session's, and then the session's own instructions. */
export async function instructionsFor({ header, read }: Setup, ownFile?: string): Promise<string> {
  const folders = header.trustCheckout === false ? [] : foldersDownTo(header.cwd);
  const files = await Promise.all(folders.map((folder) => filesIn(folder, read, ownFile)));
  return [...files.flat().map(withHeading), header.instructions].filter(Boolean).join("\n\n");
}

async function filesIn(folder: string, read: Setup["read"], ownFile?: string): Promise<InstructionFile[]> {
  const [override, agents, ...others] = await Promise.all(
    ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ...(ownFile ? [ownFile] : [])].map(async (name) => {
      const path = `${folder}/${name}`;
      const text = await read(path, limits.instructionFileBytes + 1);
      return text.trim() ? { path, text } : undefined;
    }),
  );
  // CLAUDE.md is often a link to AGENTS.md.
  return [override ?? agents, ...others.filter((file) => file?.text !== agents?.text)].filter(
    (file) => file !== undefined,
  );
}

function withHeading({ path, text }: InstructionFile): string {
  const isCut = Buffer.byteLength(text) > limits.instructionFileBytes;
  return `# ${path}${isCut ? " (cut short: read the file for the rest)" : ""}\n\n${text}`;
}
