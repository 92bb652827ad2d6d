import type { Command } from "commander";
import {
  hasSettled,
  itemsOf,
  type PaddockClient,
  type SandboxClient,
  type Task,
  type TaskTry,
} from "../../client/index.ts";
import { plain } from "../../protocol/plain-text.ts";
import type { AgentRequest, RequestAnswer } from "../../protocol/sessions/request.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import { hasEnded, type Turn } from "../../protocol/sessions/turn.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { misuse } from "../input/misuse.ts";
import { quoted, relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { busySessions } from "../run/agent.ts";
import { answerIn, askAbout, showRequest } from "../run/approvals.ts";
import { findSubject, ifFound, keptSandbox, nameOf, SUBJECT, type Subject, sandboxOf } from "../subject.ts";
import { TaskFeed } from "../tasks/follow.ts";

type Waiting = AgentRequest & { readonly sandbox: string; readonly session: string };

interface Only {
  readonly session?: string;
  readonly turn?: string;
}

const COLUMNS: Columns<Turn> = {
  ID: ({ id }) => id,
  SESSION: ({ session }) => session,
  STATUS: ({ status }) => status,
  SUBMITTED: ({ createdAt }) => relativeTime(createdAt),
  "UNSENT PROMPT": ({ prompt }) => prompt && oneLine(prompt, 60),
};

const EXAMPLES = `
Without an answer it shows what the agent waits for, and asks if stdin is a terminal.

Examples:
  paddock answer site
  paddock answer site yes
  paddock answer site "no: use pnpm"
  paddock answer site 2`;

export function addTurns(program: Command, cli: Cli): void {
  program
    .command("answer")
    .description("answer an agent that waits for an approval, or has a question")
    .argument(...SUBJECT)
    .argument("[answer...]", "yes, always, no or `no: <what to do instead>`; or one answer for each question")
    .option("--request <id>", "which request, if several wait")
    .addHelpText("after", EXAMPLES)
    .action((name: string, words: string[], { request }: { request?: string }) => answer(cli, name, words, request));

  program
    .command("turns")
    .description("list a sandbox's turns, or print the prompt of one that never started")
    .argument("<sandbox>")
    .argument("[turn]", "print this turn's prompt, to send it again")
    .action((name: string, turn: string | undefined) => showTurns(cli, name, turn));
}

export function addCancel(program: Command, cli: Cli): void {
  program
    .command("cancel")
    .description("cancel a task, or a sandbox's running and queued turns. What was changed stays")
    .argument(...SUBJECT)
    .option("--session <id>", "only this conversation's")
    .option("--turn <id>", "only this one, as to withdraw a queued prompt")
    .action((name: string, only: Only) => cancel(cli, name, only));
}

async function answer(cli: Cli, name: string, words: string[], id: string | undefined): Promise<void> {
  const waiting = await waitingRequests(cli.paddock, await findSubject(cli.paddock, name));
  const items = waiting.filter((request) => request.id === (id ?? request.id));
  const [first, ...others] = items;
  const send = async (request: Waiting, given: RequestAnswer): Promise<void> => {
    const result = await cli.paddock
      .sandbox(request.sandbox)
      .answerRequest({ session: request.session, request: request.id, ...given });
    screen.say(`The request was ${result.outcome}. Watch the agent with: paddock logs ${quoted(name)} --follow`);
    await cli.result(result);
  };

  if (first && words.length === 0 && process.stdin.isTTY && !cli.json) {
    const given = await askAbout(first, "The agent");
    if (given) await send(first, given);
    if (others.length > 0) screen.warn("More requests are waiting. Run this again for the next.");
    return;
  }
  for (const request of items)
    showRequest(request, others.length > 0 ? `Request ${request.id}: the agent` : "The agent");
  if (words.length === 0) {
    screen.say(first ? `Answer with: paddock answer ${quoted(name)} <answer>` : "No agent is waiting for an answer.");
    return cli.result({ items });
  }
  if (!first) throw misuse(id ? `No request ${id} is waiting.` : "No agent is waiting for an answer.");
  if (others.length > 0) throw misuse("Several requests are waiting. Choose one with --request.");
  await send(first, answerIn(words, first));
}

async function showTurns(cli: Cli, name: string, id: string | undefined): Promise<void> {
  const sandbox = cli.paddock.sandbox(name);
  const sessions = await collect(itemsOf(sandbox.listSessions));
  const items = (await Promise.all(sessions.map((session) => turnsOf(sandbox, session.id)))).flat();
  if (id === undefined) return cli.result({ items }, table(items, COLUMNS, "No turns."));
  const listed = items.find((each) => each.id === id);
  if (!listed) throw misuse(`${name} has no turn ${id}.`);
  const turn = await sandbox.getTurn({ session: listed.session, turn: id });
  if (turn.prompt === undefined)
    throw misuse(`That turn has started. See its prompt with: paddock logs ${quoted(name)}`);
  await cli.result(turn, plain(turn.prompt));
}

function turnsOf(sandbox: SandboxClient, session: string): Promise<Turn[]> {
  return collect(itemsOf((page) => sandbox.listTurns({ session, ...page })));
}

async function cancel(cli: Cli, name: string, only: Only): Promise<void> {
  const subject = await findSubject(cli.paddock, name);
  const isWholeTask = subject.task && subject.try === undefined && !only.session && !only.turn;
  if (isWholeTask && !hasSettled(subject.task)) return cancelTask(cli, subject.task);
  // Someone may have started a turn by hand in a settled task's sandbox, if it still has one.
  const sandbox = isWholeTask ? (await keptSandbox(cli.paddock, subject))?.sandbox : sandboxOf(cli.paddock, subject);
  const items = sandbox ? await cancelTurns(sandbox, only) : [];
  screen.say(
    items.length === 0 ? "No turn is running." : `Cancelled. See its changes with: paddock diff ${quoted(name)}`,
  );
  await cli.result({ items });
}

async function cancelTurns(sandbox: SandboxClient, only: Only): Promise<Turn[]> {
  const items = [];
  for (const { id: session } of only.session ? [{ id: only.session }] : await busySessions(sandbox)) {
    const turns = (await turnsOf(sandbox, session)).filter(({ id }) => id === (only.turn ?? id));
    // Newest first, so that no queued turn starts when the one before it ends.
    for (const { id: turn } of turns.filter((each) => !hasEnded(each)).reverse()) {
      items.push(await sandbox.cancelTurn({ session, turn }));
    }
  }
  return items;
}

/** Waits until the task has settled, and so has stored its diff. */
async function cancelTask(cli: Cli, { id }: Task): Promise<void> {
  const feed = new TaskFeed(cli.paddock, id, (await cli.paddock.cancelTask({ id })).cursor);
  const task = await screen.during("Cancelling", () => feed.follow({ onRecord: async (now) => hasSettled(now) }));
  screen.say(`The task is ${task.status}. See its changes with: paddock diff ${quoted(nameOf(task))}`);
  await cli.result(task);
}

async function waitingRequests(paddock: PaddockClient, subject: Subject): Promise<Waiting[]> {
  if (!subject.task) return requestsIn(paddock, subject.record.id);
  const tries = subject.task.tries.filter((_, index) => index === (subject.try ?? index));
  const ofTry = async ({ sandbox }: TaskTry): Promise<Waiting[]> =>
    (sandbox && (await ifFound(requestsIn(paddock, sandbox)))) || [];
  return (await Promise.all(tries.map(ofTry))).flat();
}

async function requestsIn(paddock: PaddockClient, id: string): Promise<Waiting[]> {
  const sandbox = paddock.sandbox(id);
  const sessions = (await busySessions(sandbox)).filter(({ status }) => status === "waiting");
  const requestsOf = async ({ id: session }: Session): Promise<Waiting[]> =>
    (await sandbox.listRequests({ session })).items.map((request) => ({ ...request, sandbox: id, session }));
  return (await Promise.all(sessions.map(requestsOf))).flat();
}
