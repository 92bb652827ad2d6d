import type { RepositoryEnvironment } from "../../protocol/daemon/environment.ts";
import type { EnvironmentSettings } from "../../protocol/environment/environment.ts";
import { parseEnvironmentFile } from "../../protocol/environment/file.ts";
import { condaName } from "../../protocol/environment/tools.ts";
import { messageOf } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/untrusted-output.ts";
import type { Source } from "./record.ts";

/** A checkout, and what the container read at its starting commit. */
export interface FoundEnvironment extends RepositoryEnvironment, Pick<Source, "path" | "commit" | "trusted"> {}

export function sourceOf({ file: text, problem, ...found }: FoundEnvironment): Source {
  const source = { ...found, hasFile: text !== undefined, problem: problem && plainText(problem) };
  try {
    return { ...source, file: text === undefined ? undefined : parseEnvironmentFile(text) };
  } catch (error) {
    return { ...source, problem: plainText(messageOf(error)) };
  }
}

/** What micromamba says when its channel is denied, down or unknown. */
const UNREACHABLE = /Subdir \S+ not loaded|Transfer finalized, status|Download error/;

/**
 * After a failed install of tools, drops those that the sandbox can do without. Returns undefined if there are none.
 * A version that the main project asks for and that does not exist is never dropped, because someone must correct it.
 */
export function withoutOptionalTools(
  source: Source,
  settings: EnvironmentSettings | undefined,
  failure: string,
): Source | undefined {
  const { detected, file } = source;
  if (!detected) return undefined;
  const named = Object.keys({ ...file?.tools, ...settings?.tools }).map(condaName);
  const isUnreachable = UNREACHABLE.test(failure) && !failure.includes("Could not solve");
  const optional = isUnreachable ? Object.keys(detected.tools) : (detected.incidental ?? []);
  const dropped = optional.filter((tool) => tool in detected.tools && !named.includes(condaName(tool)));
  if (dropped.length === 0) return undefined;
  const tools = Object.fromEntries(Object.entries(detected.tools).filter(([tool]) => !dropped.includes(tool)));
  const names = dropped.map((tool) => `${tool} ${detected.tools[tool]}`).join(", ");
  const leftOut = `The sandbox goes without ${names}, which the repository's files ask for. ${failure}`;
  return { ...source, detected: { ...detected, tools }, leftOut };
}
