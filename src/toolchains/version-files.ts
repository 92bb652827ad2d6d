import type { Folder } from "./folders.ts";
import { toml } from "./manifests.ts";
import type { Requirement } from "./requirement.ts";

/** Files that hold one tool's version. Of two in a folder, the earlier wins. */
const ONE_TOOL = {
  ".nvmrc": "node",
  ".node-version": "node",
  ".python-version": "python",
  ".go-version": "go",
  ".java-version": "java",
  ".ruby-version": "ruby",
};
const RUST_FILES = ["rust-toolchain", "rust-toolchain.toml"];
const MISE_FILES = ["mise.toml", ".mise.toml"];
const ASDF_NAMES = new Map([
  ["nodejs", "node"],
  ["golang", "go"],
  ["postgres", "postgresql"],
]);

export const VERSION_FILES = [...Object.keys(ONE_TOOL), ...RUST_FILES, ".tool-versions", ...MISE_FILES];

/** What the files of nvm, pyenv, rustup, asdf, mise and their like pin. */
export function pinsIn(folder: Folder): Requirement[] {
  const pins: Requirement[] = [];
  const add = (name: string, tool: string, pin: string | undefined): void => {
    if (pin) pins.push({ tool: ASDF_NAMES.get(tool) ?? tool, file: folder.pathOf(name), pin });
  };
  for (const [name, tool] of Object.entries(ONE_TOOL)) {
    // nvm allows settings beside the version.
    add(name, tool, linesOf(folder.text(name)).find((words) => !words.join("").includes("="))?.[0]);
  }
  for (const name of RUST_FILES.filter((each) => folder.has(each))) add(name, "rust", rustChannel(folder.text(name)));
  for (const [tool = "", pin] of linesOf(folder.text(".tool-versions"))) add(".tool-versions", tool, pin);
  for (const name of MISE_FILES) {
    for (const [tool, entry] of Object.entries(Object(toml(folder, name, "tools")))) {
      const [first] = [entry].flat();
      add(name, tool, String(Object(first).version ?? first));
    }
  }
  return pins;
}

/** The file is TOML, or in its older form the channel alone. */
function rustChannel(text: string): string | undefined {
  const lines = linesOf(text.replaceAll("=", " "));
  if (lines.length === 1 && !text.includes("[")) return lines[0]?.at(-1);
  return lines.find(([key]) => key === "channel" || key === "toolchain.channel")?.[1] ?? (lines[0] && "stable");
}

/** The words of each line that has any, without comments, quotes and commas. */
function linesOf(text: string): string[][] {
  return text
    .toLowerCase()
    .split("\n")
    .map((line) => line.replace(/(#|\/\/).*/, "").match(/[^\s,;"']+/g) ?? [])
    .filter((words) => words.length > 0);
}
