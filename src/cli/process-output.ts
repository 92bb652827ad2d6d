import { type OutputEvent, PaddockError, type SandboxClient } from "../client/index.ts";
import type { ProcessEnding } from "../protocol/api/commands.ts";
import { exitCodeOf } from "../protocol/exit-code.ts";
import { size } from "../protocol/quantities.ts";
import { oneLine } from "./output/plain.ts";
import { print } from "./output/print.ts";
import { screen } from "./output/screen.ts";

/** A command's events. If their stream breaks, its log takes over at the same byte. */
export async function* resumed(
  sandbox: SandboxClient,
  events: AsyncIterable<OutputEvent>,
): AsyncGenerator<OutputEvent> {
  let id: string | undefined;
  let after = 0;
  try {
    for await (const event of events) {
      if (event.type === "started") id = event.process.id;
      if (event.type === "output") after = event.cursor;
      yield event;
    }
  } catch (error) {
    if (id === undefined || !(error instanceof PaddockError) || error.code !== "interrupted") throw error;
    for await (const event of await sandbox.followProcessLogs({ id, after, encoding: "base64" })) {
      if (event.type !== "started") yield event;
    }
  }
}

/** Passes on an event of a stream in base64, byte for byte. */
export async function relay(event: OutputEvent): Promise<void> {
  if (event.type === "output") await print(Buffer.from(event.data, "base64"), process[event.stream]);
  if (event.type === "truncated") screen.warn(`${size(event.omittedBytes)} of output here is no longer kept.`);
  // Advisories, such as a failed install, may explain a failure. After a success they are only noise.
  if (event.type !== "ended" || event.exitCode === 0) return;
  for (const { message } of event.advisories ?? []) screen.warn(oneLine(message));
}

/** The status that a shell would give. It throws if the program never got to an end of its own. */
export function statusOf(ending: ProcessEnding): number {
  const { outcome } = ending;
  if (outcome === "slept") throw new PaddockError("interrupted", "The sandbox went to sleep, which ended the command.");
  if (outcome === "lost") throw new PaddockError("interrupted", "The command was lost in a crash or a rollback.");
  if (outcome === "timed_out") screen.warn("The command was stopped at its time limit.");
  return exitCodeOf(ending);
}
