import { accessSync, constants, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Files } from "./folders.ts";

/** The files under `top`. A link to a folder is not followed, and what is no readable file reads as empty. */
export function filesOnDisk(top: string): Files {
  return {
    list(folder) {
      const path = join(top, folder);
      const entries = folder === "" || isReadable(path) ? readdirSync(path, { withFileTypes: true }) : [];
      const names = (areFolders: boolean): string[] =>
        entries.filter((entry) => entry.isDirectory() === areFolders).map(({ name }) => name);
      return { files: names(false), folders: names(true) };
    },
    read(name) {
      const path = join(top, name);
      return isReadable(path) && statSync(path).isFile() ? readFileSync(path) : new Uint8Array();
    },
  };
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
