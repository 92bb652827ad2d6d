import type { RepositoryEnvironment } from "../../protocol/daemon/environment.ts";
import { parseEnvironmentFile } from "../../protocol/environment/file.ts";
import { messageOf } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/untrusted-output.ts";
import type { Source } from "./record.ts";

/** A checkout, and what the container read at its starting commit. */
export interface Found extends RepositoryEnvironment, Pick<Source, "path" | "commit"> {}

export function sourceOf({ file: text, problem, ...found }: Found): Source {
  const source = { ...found, hasFile: text !== undefined, problem: problem && plainText(problem) };
  try {
    return { ...source, file: text === undefined ? undefined : parseEnvironmentFile(text) };
  } catch (error) {
    return { ...source, problem: plainText(messageOf(error)) };
  }
}
