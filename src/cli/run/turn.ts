import { setTimeout as delay } from "node:timers/promises";
import { Mutex } from "async-mutex";
import { PaddockError, type SandboxClient, type SandboxEvent } from "../../client/index.ts";
import type { AgentRequest, RequestAnswer } from "../../protocol/sessions/request.ts";
import type { Turn } from "../../protocol/sessions/turn.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { Transcript } from "../output/transcript.ts";
import { askAbout } from "./approvals.ts";

export interface TurnOptions {
  readonly sandbox: SandboxClient;
  readonly submission: Parameters<SandboxClient["submitTurn"]>[0];
  /** Marks each line, when several agents share the screen. */
  readonly tag: string | undefined;
  /** Cancels the turn. */
  readonly signal: AbortSignal;
}

/** How often a question on the screen checks that it still needs its answer. */
const POLL_MS = 1000;
const CLOSED = "That request has expired, or been answered elsewhere.";
const NOBODY: RequestAnswer = { decision: "deny", message: "Nobody is there to answer." };

/** While one agent's question is on the screen, the others' events wait on the server. */
const screenLock = new Mutex();

/** Runs a turn to its end, showing its work and putting its requests to the user. */
export async function runTurn(options: TurnOptions): Promise<Turn> {
  const { sandbox, submission, signal } = options;
  const { session } = submission;
  const { id: turn } = await sandbox.submitTurn(submission);
  try {
    await watch(options, turn);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return signal.aborted ? sandbox.cancelTurn({ session, turn }) : sandbox.getTurn({ session, turn });
}

async function watch(options: TurnOptions, turn: string): Promise<void> {
  const { sandbox, submission, tag, signal } = options;
  const transcript = new Transcript(err);
  const show = (event: SandboxEvent): void => {
    if (event.type === "message" && event.role === "user") return;
    if (tag === undefined) screen.write(transcript.textOf(event));
    else if (event.type !== "tool.result") for (const line of transcript.linesOf(event)) screen.say(`${tag} ${line}`);
  };
  for await (const event of await sandbox.events({ session: submission.session }, { signal })) {
    if (!("turn" in event) || event.turn !== turn) continue;
    if (event.type === "turn.ended") return;
    await screenLock.runExclusive(() =>
      event.type === "request.opened" ? settle(options, event.request) : show(event),
    );
  }
  throw new PaddockError("not_found", "The sandbox was deleted while the agent worked.");
}

async function settle({ sandbox, submission, tag, signal }: TurnOptions, request: AgentRequest): Promise<void> {
  const { session } = submission;
  const isOpen = async (): Promise<boolean> =>
    (await sandbox.listRequests({ session }, { signal })).items.some(({ id }) => id === request.id);
  // An earlier "always" may have settled it, or someone in the console.
  if (!(await isOpen())) return;

  const over = new AbortController();
  const asking = askAbout(request, tag ? `${tag} The agent` : "The agent", AbortSignal.any([signal, over.signal]));
  const closing = async (): Promise<"closed"> => {
    do await delay(POLL_MS, undefined, { signal: over.signal });
    while (await isOpen());
    return "closed";
  };
  const answer = await Promise.race([asking, closing()]).finally(() => over.abort());
  signal.throwIfAborted();
  if (answer === "closed") return screen.warn(CLOSED);
  if (!answer) screen.warn("Denied, since stdin has no answer. To let the agent act without asking, add --yes.");
  await sandbox.answerRequest({ session, request: request.id, ...(answer ?? NOBODY) }).catch((error: unknown) => {
    if (!(error instanceof PaddockError) || !["conflict", "not_found"].includes(error.code)) throw error;
    screen.warn(CLOSED);
  });
}
