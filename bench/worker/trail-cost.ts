import type { Env } from "../../src/env.ts";
import { sandboxUseCases } from "../../src/operations/index.ts";
import { sendGathered } from "../../src/trail/recorder.ts";
import type { BenchEnv } from "./sides.ts";

/** About as many as fit in one of the trail's batches. */
const COMMANDS = 80;

const { operation } = sandboxUseCases.exec;
const { trail } = operation;

/**
 * Milliseconds for a warm command. The product cannot turn its trail off, so this takes the command's line out of the
 * table of operations. The write that no caller waits for is timed too, or it would fall into the other side's sample.
 */
export async function timeCommands(env: Env & BenchEnv, { recorded }: { recorded: boolean }): Promise<Response> {
  const sandbox = await env.PADDOCK.sandbox("trail");
  Object.assign(operation, { trail: recorded ? trail : undefined });
  const start = performance.now();
  for (let run = 0; run < COMMANDS; run++) await sandbox.exec({ argv: ["true"] });
  await sendGathered(env, "bench");
  const value = (performance.now() - start) / COMMANDS;
  Object.assign(operation, { trail });
  return Response.json({ value });
}
