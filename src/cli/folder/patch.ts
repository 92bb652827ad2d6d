import { isUtf8 } from "node:buffer";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { PaddockError } from "../../client/index.ts";
import { visible } from "../../protocol/plain-text.ts";
import { print } from "../output/print.ts";
import { out } from "../output/style.ts";
import { saveFile } from "./download.ts";
import { scratchPath } from "./scratch.ts";

const DOWNLOAD_ATTEMPTS = 3;

/** An agent's changes, fetched whole and once, so that what is applied is what was shown. */
export class Patch {
  readonly file: string = scratchPath();

  static async of(download: () => Promise<Response>): Promise<Patch> {
    const patch = new Patch();
    for (let attempts = 1; ; attempts++) {
      try {
        await saveFile(await download(), patch.file, 0o600);
        return patch;
      } catch (error) {
        const brokeOff = error instanceof PaddockError && error.code === "interrupted";
        if (!brokeOff || attempts === DOWNLOAD_ATTEMPTS) throw error;
      }
    }
  }

  get isEmpty(): boolean {
    return statSync(this.file).size === 0;
  }

  asJson(): { diff: string } | { diffBase64: string } {
    const bytes = readFileSync(this.file);
    return isUtf8(bytes) ? { diff: bytes.toString() } : { diffBase64: bytes.toString("base64") };
  }

  /** To a file or a pipe it goes byte for byte. A terminal gets it coloured and made harmless. */
  async print(): Promise<void> {
    if (!process.stdout.isTTY) {
      for await (const chunk of createReadStream(this.file)) await print(chunk);
      return;
    }
    let section: "header" | "hunk" | "binary" = "header";
    // Not readline, which also splits at a lone CR, so that a file's text could pose as a header.
    for (const line of readFileSync(this.file, "utf8").split(/\r?\n/).slice(0, -1)) {
      if (line.startsWith("diff --git ")) section = "header";
      if (line.startsWith("@@")) section = "hunk";
      if (section === "binary") continue;
      await print(`${(section === "header" ? out.bold : colorOf(line))(visible(line))}\n`);
      if (section === "header" && line === "GIT binary patch") section = "binary";
    }
  }
}

function colorOf(line: string): (text: string) => string {
  return { "+": out.green, "-": out.red, "@": out.cyan }[line.charAt(0)] ?? String;
}
