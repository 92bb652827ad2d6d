import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A file's text without its byte order mark, or none if there is no such file. */
export function textOf(folder: string, name: string): string {
  const path = join(folder, name);
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}
