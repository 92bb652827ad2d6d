import type { ExecResult } from "../protocol/api/commands.ts";
import { exitCodeOf } from "../protocol/exit-code.ts";
import { WORKSPACE } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { PaddockRpc } from "../protocol/rpc.ts";

export interface SandboxExecOptions {
  /** A service binding to the `Paddock` entrypoint. */
  readonly binding: Pick<PaddockRpc, "sandbox">;
  /** Called for each command. The sandbox is created if there is none of that name. */
  sandboxName(): string | Promise<string>;
  readonly cwd?: string;
  readonly shell?: string;
  readonly timeoutMs?: number;
}

export interface ShellOptions {
  /** A relative path starts at the shell's own `cwd`. */
  readonly cwd?: string | undefined;
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** In milliseconds. */
  readonly timeout?: number | undefined;
  /** A parent agent may set the sandbox here, so that its helpers share it. */
  readonly runtime?: { readonly sandboxName?: string | undefined } | undefined;
}

export interface ShellResult {
  readonly success: boolean;
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

/**
 * A function that runs shell commands in a sandbox, for a plugin or an agent in another Worker.
 *
 * @example
 * const sh = sandboxExec({ binding: env.PADDOCK, sandboxName: () => sandboxName(callerKey, repo) });
 * const { success, stdout } = await sh("git status");
 */
export function sandboxExec(
  options: SandboxExecOptions,
): (command: string, options?: ShellOptions) => Promise<ShellResult> {
  const { binding, cwd: defaultCwd = WORKSPACE, shell = "bash" } = options;
  return async (command, { cwd = defaultCwd, env = {}, timeout, runtime } = {}) => {
    const timeoutMs = timeout ?? options.timeoutMs ?? limits.defaultCommandMs;
    const sandbox = await binding.sandbox(runtime?.sandboxName ?? (await options.sandboxName()));
    const result = await sandbox.exec({
      argv: [shell, "-c", command],
      cwd: cwd === defaultCwd || cwd.startsWith("/") ? cwd : `${defaultCwd}/${cwd}`,
      env: Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined)),
      timeoutMs,
    });
    const exitCode = exitCodeOf(result);
    return { success: exitCode === 0, stdout: result.stdout, stderr: withNotes(result, timeoutMs), exitCode };
  };
}

/** A `ShellResult` has no field for cut output or a timeout, so a line in `stderr` tells of each. */
function withNotes({ stderr, outcome, truncated }: ExecResult, timeoutMs: number): string {
  const notes = [
    truncated ? `paddock: output over ${limits.defaultOutputBytes} bytes was cut in the middle\n` : "",
    outcome === "timed_out" ? `paddock: the command was stopped at its time limit of ${timeoutMs} ms\n` : "",
  ].join("");
  return notes && stderr && !stderr.endsWith("\n") ? `${stderr}\n${notes}` : `${stderr}${notes}`;
}
