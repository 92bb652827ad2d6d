import type { CommandEnding } from "../../src/protocol/api/commands.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Environment } from "../environment.ts";
import { Command } from "../launch/command.ts";
import { LogTail } from "./log-tail.ts";

interface Script {
  readonly argv: string[];
  readonly cwd?: string;
  readonly timeoutMs?: number;
}

/** Runs one step as the agent, and ends whatever it leaves running. */
export async function runScript(
  environment: Environment,
  { argv, cwd = "/", timeoutMs = limits.environmentStepMs }: Script,
): Promise<{ failure: string | undefined; output: string }> {
  const log = new LogTail();
  const options = { argv, cwd, env: {}, timeoutMs, ofEnvironment: true };
  const command = new Command(environment, options, (_, chunk) => log.push(chunk));
  command.child.stdin.end();
  const ending = await command.ended.finally(() => command.child.terminate());
  const failure = ending.outcome === "timed_out" ? `took more than ${timeoutMs} ms` : describeEnding(ending);
  return { failure: ending.exitCode === 0 ? undefined : failure, output: String(log) };
}

/** A script for bash that fails if any of its commands does. */
export function bashScript(script: string, ...args: string[]): string[] {
  return ["/bin/bash", "-e", "-o", "pipefail", "-c", "--", script, "bash", ...args];
}

export function describeEnding({ exitCode, signal }: Pick<CommandEnding, "exitCode" | "signal">): string {
  return signal ? `was ended by ${signal}` : `ended with exit code ${exitCode}`;
}
