import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ENVIRONMENT_FILE, type EnvironmentSettings } from "../../protocol/environment/environment.ts";
import { parseEnvironmentFile } from "../../protocol/environment/file.ts";
import { decodeText } from "../../protocol/text.ts";
import type { Selection } from "../folder/selection.ts";

/**
 * The packages and tools in a folder's `paddock.json`. A sandbox that is asked for them before the upload starts from
 * the base of an earlier run, and a mistake in the file is found before anything is sent.
 */
export function packagesAndToolsOf({ folder, entries }: Selection): EnvironmentSettings | undefined {
  if (!entries.some(({ path }) => path === ENVIRONMENT_FILE)) return undefined;
  const { packages, tools, browser } = parseEnvironmentFile(decodeText(readFileSync(join(folder, ENVIRONMENT_FILE))));
  return packages || tools || browser ? { packages, tools, browser } : undefined;
}
