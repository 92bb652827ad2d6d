import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { screen } from "./output/screen.ts";

export function statePath(...parts: string[]): string {
  return resolve(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "paddock", ...parts);
}

/** The number is the version of the layout below it. */
const FOLDER = "sandboxes-1";

/** Where this computer keeps what it knows about a task or a sandbox. In the sandbox, the agent could forge it. */
export function stateFolderOf(id: string): string {
  return statePath(FOLDER, encodeURIComponent(id));
}

/** The command works without this state, so a home folder that cannot be written to is only worth a note. */
export async function saveState(folder: string, write: () => Promise<void>): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await write();
  } catch (error) {
    screen.warn(`Later commands will not remember this one: ${messageOf(error)}`);
  }
}

export async function forgetLocalState(id: string): Promise<void> {
  if (existsSync(stateFolderOf(id))) await rm(stateFolderOf(id), { recursive: true });
}

const sourceFile = (id: string): string => join(stateFolderOf(id), "source-folder");

export function rememberSourceFolder(id: string, folder: string): Promise<void> {
  return saveState(stateFolderOf(id), () => writeFile(sourceFile(id), folder));
}

/** The folder that a task or a sandbox was made from, if that was on this computer. */
export async function sourceFolderOf(id: string): Promise<string | undefined> {
  return existsSync(sourceFile(id)) ? readFile(sourceFile(id), "utf8") : undefined;
}
