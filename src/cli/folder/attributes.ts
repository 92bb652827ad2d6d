import type { RawPath } from "../../protocol/raw-path.ts";
import { type GitOptions, git, gitBytes } from "./git.ts";
import { joinFields, splitFields } from "./git-fields.ts";

/** One of git's attributes for each of `paths`: its value, `set`, `unset` or `unspecified`. */
export async function attributeOf(
  cwd: string,
  name: string,
  paths: readonly RawPath[],
  { cached = false, ...options }: GitOptions & { cached?: boolean } = {},
): Promise<string[]> {
  const args = ["check-attr", "-z", "--stdin", ...(cached ? ["--cached"] : []), name];
  const fields = splitFields(await gitBytes(cwd, args, { ...options, input: joinFields(paths) }));
  return fields.filter((_, index) => index % 3 === 2);
}

export function isGiven(attribute: string | undefined): boolean {
  return attribute !== "unspecified" && attribute !== "unset";
}

/** The user's `core.autocrlf`: `true`, `false` or `input`. */
export function autocrlfIn(cwd: string, options?: GitOptions): Promise<string> {
  return git(cwd, ["config", "--type=bool-or-str", "--default=false", "core.autocrlf"], options);
}

/** For each of `paths`, whether the user's git writes it to disk with CRLF line endings. */
export async function checksOutAsCrlf(
  cwd: string,
  paths: readonly RawPath[],
  options?: GitOptions,
): Promise<boolean[]> {
  const [text, eol, autocrlf, defaultEol] = await Promise.all([
    attributeOf(cwd, "text", paths, options),
    attributeOf(cwd, "eol", paths, options),
    autocrlfIn(cwd, options),
    git(cwd, ["config", "--default=native", "core.eol"], options),
  ]);
  const isDefaultCrlf = defaultEol === "crlf" || (defaultEol === "native" && process.platform === "win32");
  return paths.map((_, index) => {
    if (text[index] === "unset") return false;
    if (eol[index] === "crlf" || eol[index] === "lf") return eol[index] === "crlf";
    return autocrlf === "true" || (autocrlf === "false" && text[index] !== "unspecified" && isDefaultCrlf);
  });
}
