import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Command } from "commander";
import type { PaddockClient, SandboxClient, SandboxDetails } from "../../client/index.ts";
import { registerFolder } from "../../client/register-folder.ts";
import { messageOf } from "../../protocol/errors.ts";
import { repositoryUrl } from "../../protocol/repository-url.ts";
import { packagesAndToolsOf } from "../environment/local-file.ts";
import { originUrlOf } from "../folder/git.ts";
import { type Selection, type SelectionOptions, selectFiles } from "../folder/selection.ts";
import { cwdFor, sendFolder, WHOLE_REPO_LABEL } from "../folder/send-folder.ts";
import { intoSandbox } from "../folder/upload.ts";
import { misuse } from "../input/misuse.ts";
import type { Creation } from "../input/settings.ts";
import { asList } from "../input/values.ts";
import { screen } from "../output/screen.ts";

export interface SourceOptions extends SelectionOptions {
  readonly ref?: string;
  readonly install?: string | boolean;
}

/** What a task or a sandbox starts with. */
export type Source = { readonly title: string; readonly install: string | boolean } & (
  | Selection
  | { readonly folder?: undefined; readonly url: string; readonly ref: string | undefined }
);

export function withSourceOptions(command: Command): Command {
  return command
    .optionsGroup("The code:")
    .option("--ref <ref>", "the repository's branch, tag or commit")
    .option("--whole-repo", "send the folder's whole repository with its history, and work in the folder")
    .option("--include <path>", "also send this file of the folder, though it is ignored or may hold secrets", asList)
    .option("--install <command>", "install dependencies with this, instead of by the lockfile")
    .option("--no-install", "install no dependencies");
}

/** A folder that exists wins over a repository of the same spelling. */
export async function sourceOf(text: string, options: SourceOptions): Promise<Source> {
  const { ref, install = true } = options;
  const stats = statSync(text, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    if (ref) throw misuse("--ref is for a repository's URL. A folder is uploaded as it is now.");
    const selection = await selectFiles(text, options);
    for (const note of selection.notes) screen.warn(note);
    return { ...selection, title: basename(resolve(text)), install };
  }
  if (stats || /^[./~]|^[^/:]*$/.test(text)) {
    throw misuse(`${text} is not a folder. Give one, or a repository such as owner/repo or its URL.`);
  }
  if (options.wholeRepo || options.include) throw misuse("--whole-repo and --include are for a local folder.");
  const url = repositoryUrl(text);
  return { title: basename(url), install, url, ref };
}

export function labelsFor(selection: Selection | undefined, { labels }: Creation): Creation["labels"] {
  return selection?.repository ? { ...labels, [WHOLE_REPO_LABEL]: "true" } : labels;
}

export async function createFrom(
  paddock: PaddockClient,
  source: Source | undefined,
  settings: Creation,
): Promise<SandboxDetails> {
  if (!source || source.folder !== undefined) {
    const labels = labelsFor(source, settings);
    const defaultsOf = source && (await originUrlOf(source.folder));
    const creation = { ...settings, labels, defaultsOf, environment: source && packagesAndToolsOf(source) };
    return screen.during("Starting a sandbox", () => paddock.createSandbox(creation));
  }
  const { url, ref, install } = source;
  return screen.during(`Cloning ${url}`, () => paddock.createSandbox({ ...settings, repo: { url, ref, install } }));
}

export async function uploadSource(sandbox: SandboxClient, source: Source, signal: AbortSignal): Promise<void> {
  if (source.folder === undefined) return;
  await registerFolder(sandbox, await sendFolder(intoSandbox(sandbox, signal), source), signal);
  const cwd = cwdFor(source);
  if (cwd === undefined) return;
  await sandbox.makeFolder({ path: cwd }, { signal });
  await sandbox.update({ cwd }, { signal });
}

/** Deletes a sandbox or a task if `work` fails. Use it only while that holds nothing that would be lost. */
export async function deleteOnFailure<T>(made: { delete(): Promise<void> }, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await made.delete().catch((cause) => screen.warn(`What was made so far could not be deleted: ${messageOf(cause)}`));
    throw error;
  }
}
