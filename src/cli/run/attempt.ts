import { type ExecResult, PaddockError } from "../../client/index.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Turn } from "../../protocol/sessions/turn.ts";
import { type Changes, commitInSandbox, obstacleIn, readChanges } from "../delivery/deliver.ts";
import type { PushOptions } from "../delivery/push-folder.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { runTurn, type TurnOptions } from "./turn.ts";

/** One agent's try at a task. */
export interface Attempt extends Changes {
  readonly name: string;
  readonly turn: Turn;
  /** The commit that holds its work, if one was asked for, or else why there is none, as when a hook refused it. */
  readonly commit: string | PaddockError | undefined;
  readonly check: (ExecResult & { readonly command: string }) | undefined;
}

interface AttemptOptions extends TurnOptions {
  readonly name: string;
  /** The session's folder, which may be in a worktree of its own. */
  readonly cwd: string;
  readonly check: string | undefined;
  /** Commits the agent's work in the sandbox, before a check can add to it. */
  readonly commitWith: PushOptions | undefined;
}

const CHECK_OUTPUT_BYTES = 64 * 1024;
/** What a binary file counts as. Nobody can review it, so it must not win for having no lines. */
const BINARY_LINES = 1_000_000;

export async function attempt(options: AttemptOptions): Promise<Attempt> {
  const { name, sandbox, cwd, check: command, commitWith, tag, signal } = options;
  const turn = await runTurn(options);
  const changes = await readChanges(sandbox, cwd);
  const isDone = turn.status === "done" && !signal.aborted;
  const commit = isDone && commitWith ? await commitInSandbox(changes, commitWith).catch(asResult) : undefined;
  const result = { ...changes, name, turn, commit, check: undefined };
  if (!isDone || command === undefined) return result;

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

/** A failed commit is reported after the diff and the check, which the user still wants to see. */
function asResult(error: unknown): PaddockError {
  if (error instanceof PaddockError) return error;
  throw error;
}

function succeeded({ turn, check }: Attempt): boolean {
  return turn.status === "done" && (check === undefined || check.exitCode === 0);
}

export function linesChanged({ status }: Attempt): { added: number; removed: number } {
  const sum = (field: "additions" | "deletions"): number =>
    status.files.reduce((all, file) => all + (file[field] ?? 0), 0);
  return { added: sum("additions"), removed: sum("deletions") };
}

/** Of those that succeeded, the smallest change. One that changed nothing, or that cannot be delivered, comes last. */
export function bestOf(attempts: readonly Attempt[]): Attempt | undefined {
  const cost = (each: Attempt): number => {
    const { added, removed } = linesChanged(each);
    const binaries = each.status.files.filter(({ additions }) => additions === null).length;
    const isUseless = each.patch.isEmpty || each.commit instanceof PaddockError || obstacleIn(each.status);
    return isUseless ? Number.MAX_SAFE_INTEGER : added + removed + binaries * BINARY_LINES;
  };
  return attempts.filter(succeeded).sort((a, b) => cost(a) - cost(b))[0];
}
