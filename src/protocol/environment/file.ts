import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { messageOf, PaddockError } from "../errors.ts";
import { validate } from "../validate.ts";
import { ENVIRONMENT_FILE, type EnvironmentSettings, environmentSettings } from "./environment.ts";

/** Reads `paddock.json`. Comments, trailing commas and a byte order mark are allowed. */
export function parseEnvironmentFile(content: string): EnvironmentSettings {
  const text = content.replace(/^\uFEFF/, "");
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
    const fault = printParseErrorCode(first.error).replaceAll(/\B(?=[A-Z])/g, " ");
    throw new PaddockError("setup_failed", `${ENVIRONMENT_FILE}, line ${line}: ${fault.toLowerCase()}.`);
  }
  try {
    return validate(environmentSettings, value ?? {});
  } catch (cause) {
    throw new PaddockError("setup_failed", `${ENVIRONMENT_FILE}: ${messageOf(cause)}.`, { cause });
  }
}
