import { setTimeout as delay } from "node:timers/promises";
import { type AgentRequest, PaddockError, type SandboxClient } from "../../client/index.ts";
import type { RequestAnswer } from "../../protocol/sessions/request.ts";
import { screen } from "../output/screen.ts";
import { askAbout } from "./approvals.ts";

interface Asker {
  readonly sandbox: SandboxClient;
  readonly session: string;
  readonly who: string;
  readonly signal: AbortSignal;
}

/** How often a question on the screen checks that it still needs its answer. */
const POLL_MS = 1000;
const CLOSED = "That request has expired, or been answered elsewhere.";
const NOBODY: RequestAnswer = { decision: "deny", message: "Nobody is there to answer." };

/** Puts an agent's request to the user, and gives the agent the answer. */
export async function askAndAnswer({ sandbox, session, who, signal }: Asker, request: AgentRequest): Promise<void> {
  const isOpen = async (): Promise<boolean> =>
    (await sandbox.listRequests({ session }, { signal })).items.some(({ id }) => id === request.id);
  // An earlier "always" may have settled it, or someone in the console.
  if (!(await isOpen())) return;

  const over = new AbortController();
  const asking = askAbout(request, who, AbortSignal.any([signal, over.signal]));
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
