import { parse as parseToml, TomlError } from "smol-toml";
import type { Folder } from "./folders.ts";

export function packageJson(folder: Folder, ...keys: string[]): unknown {
  return valueAt(JSON.parse, folder.text("package.json"), keys);
}

export function toml(folder: Folder, name: string, ...keys: string[]): unknown {
  return valueAt(parseToml, folder.text(name), keys);
}

/** A broken manifest asks for nothing. Its package manager says what is wrong with it, and mending it may be the task. */
function valueAt(parse: (text: string) => unknown, text: string, keys: readonly string[]): unknown {
  try {
    return text === "" ? undefined : keys.reduce((value, key) => Reflect.get(Object(value), key), parse(text));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TomlError) return undefined;
    throw error;
  }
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
