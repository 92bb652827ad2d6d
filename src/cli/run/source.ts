import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Command } from "commander";
import type { PaddockClient, SandboxClient, SandboxDetails } from "../../client/index.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import { repositoryUrl } from "../../protocol/repository-url.ts";
import { type Entry, listAsGitSees } from "../folder/listing.ts";
import { summaryOf, upload } from "../folder/upload.ts";
import { misuse } from "../input/misuse.ts";
import type { Creation } from "../input/settings.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";

export interface SourceOptions {
  readonly ref?: string;
  readonly install?: string | boolean;
}

/** What a sandbox starts with. */
export type Source = { readonly title: string; readonly install: string | boolean } & (
  | { readonly folder: string; readonly entries: Entry[] }
  | { readonly folder?: undefined; readonly url: string; readonly ref: string | undefined }
);

export function withSourceOptions(command: Command): Command {
  return command
    .optionsGroup("The code:")
    .option("--ref <ref>", "the repository's branch, tag or commit")
    .option("--install <command>", "install dependencies with this, instead of by the lockfile")
    .option("--no-install", "install no dependencies");
}

/** A folder that exists wins over a repository of the same spelling. */
export async function sourceOf(text: string, { ref, install = true }: SourceOptions): Promise<Source> {
  const stats = statSync(text, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    if (ref) throw misuse("--ref is for a repository's URL. A folder is uploaded as it is now.");
    const folder = resolve(text);
    const { entries, heldBack } = await listAsGitSees(folder);
    for (const path of heldBack) screen.warn(`${oneLine(path)} stays here, as it may hold secrets.`);
    if (entries.length === 0) screen.warn(`git sees no files in ${folder}, so the sandbox starts empty.`);
    return { title: basename(folder), install, folder, entries };
  }
  if (stats || /^[./~]|^[^/:]*$/.test(text)) {
    throw misuse(`${text} is not a folder. Give one, or a repository such as owner/repo or its URL.`);
  }
  const url = repositoryUrl(text);
  return { title: basename(url), install, url, ref };
}

export function createFrom(
  paddock: PaddockClient,
  source: Source | undefined,
  settings: Creation,
): Promise<SandboxDetails> {
  if (!source || source.folder !== undefined) {
    return screen.during("Starting a sandbox", () => paddock.createSandbox(settings));
  }
  const { url, ref, install } = source;
  return screen.during(`Cloning ${url}`, () => paddock.createSandbox({ ...settings, repo: { url, ref, install } }));
}

/** With --force, since a file that is tracked at home may match a `.gitignore`, and would drop out of every diff. */
const COMMIT_ALL = `git init --quiet --initial-branch=main && git add --all --force &&
  git -c user.name=Paddock -c user.email=agent@paddock.invalid commit --quiet --allow-empty -m "The folder as given"`;

export async function uploadSource(sandbox: SandboxClient, source: Source, signal: AbortSignal): Promise<void> {
  if (source.folder === undefined) return;
  await upload(sandbox, { ...source, to: WORKSPACE, signal });
  const { exitCode, stderr } = await sandbox.exec({ command: COMMIT_ALL, cwd: WORKSPACE }, { signal });
  if (exitCode !== 0) throw new PaddockError("git_failed", `The uploaded folder could not be committed: ${stderr}`);
  await sandbox.registerCheckout({ install: source.install }, { signal });
  screen.say(err.dim(`Uploaded ${oneLine(source.folder)} (${summaryOf(source.entries)})`));
}

/** Deletes the sandbox if `work` fails. For one that holds nothing yet which is not at home too. */
export async function deleteOnFailure<T>(sandbox: SandboxClient, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await sandbox.delete().catch((cause) => screen.warn(`Its sandbox could not be deleted: ${messageOf(cause)}`));
    throw error;
  }
}
