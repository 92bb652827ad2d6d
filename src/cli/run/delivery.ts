import type { SandboxClient } from "../../client/index.ts";
import type { Pushed } from "../../protocol/api/git.ts";
import { applyTo, pushFrom } from "../folder/deliver.ts";
import { git } from "../folder/git.ts";
import type { Patch } from "../folder/patch.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";

const SUBJECT_CHARS = 72;

export function commitMessageOf(prompt: string): string {
  const subject = oneLine(prompt.trim().split("\n", 1).join(), SUBJECT_CHARS);
  return subject === prompt.trim() ? subject : `${subject}\n\n${oneLine(prompt, 50 * SUBJECT_CHARS)}`;
}

export async function apply(folder: string, patch: Patch): Promise<void> {
  await applyTo(folder, patch);
  screen.say(`${err.green("✔ applied")} to ${oneLine(folder)}`);
}

interface Push {
  readonly sandbox: SandboxClient;
  /** In the sandbox. Its working directory, unless given. */
  readonly path?: string | undefined;
  readonly patch: Patch;
  /** Where an uploaded sandbox came from. A cloned one pushes by itself what it has committed. */
  readonly folder: string | undefined;
  readonly branch: string | undefined;
  readonly message: string;
}

export async function push({ sandbox, path, patch, folder, branch, message }: Push): Promise<Pushed> {
  const pushed =
    folder === undefined
      ? await screen.during("Pushing", () => sandbox.gitPush({ path, branch }))
      : // With no spinner, since git may ask for a password.
        await pushFrom(folder, patch, { branch: branch ?? `paddock/${(await sandbox.get()).id}`, message });
  screen.say(`${err.green("✔ pushed")} ${oneLine(pushed.branch)} (${pushed.commit.slice(0, 10)})`);
  if (folder !== undefined && (await git(folder, ["status", "--porcelain", "."]))) {
    screen.warn("Your uncommitted work, which the agent saw, is not on that branch.");
  }
  if (pushed.uncommitted) screen.warn("The sandbox has changes that no commit holds, which are not on that branch.");
  return pushed;
}
