import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import type { Folder } from "./folders.ts";

// A broken manifest asks for nothing here. Its package manager says what is wrong with it, and mending it may be the task.

export function packageJson(folder: Folder, ...keys: string[]): unknown {
  return valueAt(parseJson(folder.text("package.json"), [], { allowTrailingComma: true }), keys);
}

export function toml(folder: Folder, name: string, ...keys: string[]): unknown {
  try {
    return valueAt(parseToml(folder.text(name)), keys);
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

function valueAt(document: unknown, keys: readonly string[]): unknown {
  return keys.reduce((value, key) => Reflect.get(Object(value), key), document);
}

export function usesPoetry(folder: Folder): boolean {
  const isLockedByAnother = folder.has("uv.lock", "pdm.lock");
  const isDeclared = folder.has("poetry.lock") || toml(folder, "pyproject.toml", "tool", "poetry") !== undefined;
  return folder.has("pyproject.toml") && isDeclared && !isLockedByAnother;
}

/** The wrapper fetches the Gradle that the project pins, but only if its jar was committed too. */
export function gradleWrapper(folder: Folder): string | undefined {
  if (!folder.has("gradlew") || folder.text("gradle/wrapper/gradle-wrapper.jar") === "") return undefined;
  return /gradle-(\d+\.\d+)/.exec(folder.text("gradle/wrapper/gradle-wrapper.properties"))?.[1];
}
