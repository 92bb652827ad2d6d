import type { ExecResult, SandboxClient } from "../../client/index.ts";
import type { GitStatus } from "../../protocol/api/git.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Turn } from "../../protocol/sessions/turn.ts";
import { Patch } from "../folder/patch.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { runTurn, type TurnOptions } from "./turn.ts";

/** One agent's go at a task. */
export interface Attempt {
  readonly name: string;
  readonly sandbox: SandboxClient;
  readonly turn: Turn;
  readonly status: GitStatus;
  readonly patch: Patch;
  readonly check: (ExecResult & { readonly command: string }) | undefined;
}

interface AttemptOptions extends TurnOptions {
  readonly name: string;
  /** The session's folder, which may be in a worktree of its own. */
  readonly cwd: string;
  readonly check: string | undefined;
  /** Commits the agent's work in the sandbox with this message, before a check can add to it. */
  readonly commitAs: string | undefined;
}

const CHECK_OUTPUT_BYTES = 64 * 1024;
/** What a binary file counts as. Nobody can review it, so it must not win for having no lines. */
const BINARY_LINES = 1_000_000;

export async function attempt(options: AttemptOptions): Promise<Attempt> {
  const { name, sandbox, cwd, check: command, commitAs, tag, signal } = options;
  const turn = await runTurn(options);
  const [status, patch] = await Promise.all([sandbox.gitStatus({ path: cwd }), Patch.of(sandbox, { path: cwd })]);
  const result = { name, sandbox, turn, status, patch, check: undefined };
  if (turn.status !== "done" || signal.aborted) return result;
  if (commitAs !== undefined) await sandbox.gitCommit({ path: cwd, message: commitAs });
  if (command === undefined) return result;

  screen.say([tag, err.dim(`Checking with: ${command}`)].filter(Boolean).join(" "));
  const timeoutMs = Math.min(options.submission.timeoutMs ?? limits.defaultCommandMs, limits.commandMs);
  try {
    const check = await sandbox.exec({ command, cwd, timeoutMs, maxOutputBytes: CHECK_OUTPUT_BYTES }, { signal });
    return { ...result, check: { ...check, command } };
  } catch (error) {
    if (signal.aborted) return result;
    throw error;
  }
}

function succeeded({ turn, check }: Attempt): boolean {
  return turn.status === "done" && (check === undefined || check.exitCode === 0);
}

export function linesChanged({ status }: Attempt): { added: number; removed: number } {
  const sum = (field: "additions" | "deletions"): number =>
    status.files.reduce((all, file) => all + (file[field] ?? 0), 0);
  return { added: sum("additions"), removed: sum("deletions") };
}

/** Of those that succeeded, the smallest change. One that changed nothing comes last. */
export function bestOf(attempts: readonly Attempt[]): Attempt | undefined {
  const cost = (each: Attempt): number => {
    const { added, removed } = linesChanged(each);
    const binaries = each.status.files.filter(({ additions }) => additions === null).length;
    return each.patch.isEmpty ? Number.MAX_SAFE_INTEGER : added + removed + binaries * BINARY_LINES;
  };
  return attempts.filter(succeeded).sort((a, b) => cost(a) - cost(b))[0];
}
