import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { screen } from "./output/screen.ts";

/** The number is the version of the layout below it. */
const FOLDER = "paddock/sandboxes-1";

/** Where this computer keeps what it knows about a sandbox. In the sandbox, the agent could forge it. */
export function stateFolderOf(sandboxId: string): string {
  return resolve(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), FOLDER, encodeURIComponent(sandboxId));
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

export async function forgetSandbox(sandboxId: string): Promise<void> {
  if (existsSync(stateFolderOf(sandboxId))) await rm(stateFolderOf(sandboxId), { recursive: true });
}

const sourceFile = (sandboxId: string): string => join(stateFolderOf(sandboxId), "source-folder");

export function rememberSourceFolder(sandboxId: string, folder: string): Promise<void> {
  return saveState(stateFolderOf(sandboxId), () => writeFile(sourceFile(sandboxId), folder));
}

/** The folder that a sandbox was made from, if that was on this computer. */
export async function sourceFolderOf(sandboxId: string): Promise<string | undefined> {
  return existsSync(sourceFile(sandboxId)) ? readFile(sourceFile(sandboxId), "utf8") : undefined;
}
