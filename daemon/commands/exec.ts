import type { ExecRequest } from "../../src/protocol/api/commands.ts";
import type { FinishedCommand } from "../../src/protocol/daemon/commands.ts";
import { HeadAndTail } from "../../src/protocol/daemon/kept-output.ts";
import type { Daemon } from "../feature.ts";
import { Command, stdinBytes } from "../launch/command.ts";

export async function exec({ environment, activity }: Daemon, request: ExecRequest): Promise<FinishedCommand> {
  const output = { stdout: new HeadAndTail(request.maxOutputBytes), stderr: new HeadAndTail(request.maxOutputBytes) };
  const command = new Command(environment, request, (stream, chunk) => output[stream].push(chunk));
  activity.writers.add(command.child.gone);
  command.child.stdin.end(stdinBytes(request));
  // The command goes on if its caller is cut off, and so does its hold.
  const ending = await command.ended.finally(activity.hold());
  return { ...ending, stdout: output.stdout.finish(), stderr: output.stderr.finish() };
}
