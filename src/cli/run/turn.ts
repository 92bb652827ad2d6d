import { PaddockError, type SandboxClient, type Turn } from "../../client/index.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { Transcript } from "../output/transcript.ts";
import { settle } from "./requests.ts";

type Submission = Parameters<SandboxClient["submitTurn"]>[0];

/** Runs a turn to its end, showing its work and putting its requests to the user. `signal` cancels it. */
export async function runTurn(sandbox: SandboxClient, submission: Submission, signal: AbortSignal): Promise<Turn> {
  const { session, id: turn } = await sandbox.submitTurn(submission);
  try {
    await watch(sandbox, { session, turn }, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return signal.aborted ? sandbox.cancelTurn({ session, turn }) : sandbox.getTurn({ session, turn });
}

async function watch(
  sandbox: SandboxClient,
  { session, turn }: { session: string; turn: string },
  signal: AbortSignal,
): Promise<void> {
  const transcript = new Transcript(err);
  for await (const event of await sandbox.events({ session }, { signal })) {
    if (!("turn" in event) || event.turn !== turn) continue;
    if (event.type === "turn.ended") return;
    if (event.type === "request.opened") await settle({ sandbox, session, who: "The agent", signal }, event.request);
    else if (event.type !== "message" || event.role !== "user") screen.write(transcript.textOf(event));
  }
  throw new PaddockError("not_found", "The sandbox was deleted while the agent worked.");
}
