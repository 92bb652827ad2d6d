import { text } from "node:stream/consumers";
import { AGENTS } from "../../protocol/agents.ts";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { plain } from "../../protocol/plain-text.ts";
import type { Cli } from "../cli.ts";
import { obstacleIn } from "../delivery/deliver.ts";
import type { DeliveryOptions } from "../delivery/options.ts";
import { misuse } from "../input/misuse.ts";
import { interruption } from "../interrupts.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { print } from "../output/print.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import type { AgentOptions } from "./agent.ts";
import { type Attempt, attempt, bestOf } from "./attempt.ts";
import type { SandboxSession } from "./prepare.ts";
import { asJson, reportDenials, reportOne, reportSideBySide } from "./report.ts";

interface Task extends AgentOptions, DeliveryOptions {
  readonly prompt: string;
  /** Whether the work is committed in the sandbox, for it to push. */
  readonly commits: boolean | undefined;
  readonly signal: AbortSignal;
}

export interface Outcome {
  /** The attempt to deliver. There is none if all failed, or if there were several and no check to choose by. */
  readonly best: Attempt | undefined;
  readonly json: object;
}

export async function promptOf(task: string, { ask }: AgentOptions): Promise<string> {
  if (task === "-" && ask) throw misuse("With --ask, stdin is for the answers. Give the task as an argument.");
  const prompt = task === "-" ? await text(process.stdin) : task;
  if (prompt.trim() === "") throw misuse("The task is empty. Say what the agent should do.");
  return prompt;
}

export function cancellation(): AbortSignal {
  return interruption(() => screen.say(err.yellow("Stopping. Ctrl-C again leaves at once, and the agent may go on.")));
}

/** Has each session's agent do the task, and shows how they did. */
export async function perform(cli: Cli, sessions: readonly SandboxSession[], task: Task): Promise<Outcome> {
  const attempts = await attemptAll(sessions, task);
  const [first] = attempts;
  const isSingle = sessions.length === 1;
  const best = task.signal.aborted || (!isSingle && !task.check) ? undefined : bestOf(attempts);
  if (!bestOf(attempts)) process.exitCode ||= 1;

  const shown = isSingle ? first : best;
  if (!cli.json && task.plan) await printPlans(attempts);
  else if (!cli.json && shown && !shown.patch.isEmpty) {
    screen.say("");
    await shown.patch.print();
  }
  if (isSingle) reportOne(first);
  else reportSideBySide(attempts, best);
  await reportDenials(shown ?? first);
  // A delivery that is refused says so itself.
  const obstacle = shown && !(best && (task.apply || task.push)) && obstacleIn(shown.status);
  if (obstacle) screen.warn(oneLine(obstacle));

  const json = (): object => (isSingle ? asJson(first) : { tries: attempts.map(asJson), best: best?.name ?? null });
  return { best, json: cli.json ? json() : {} };
}

/** If one try fails with an error, the others go on. */
async function attemptAll(sessions: readonly SandboxSession[], task: Task): Promise<[Attempt, ...Attempt[]]> {
  const { prompt, plan, model, effort, timeout, check, commits, signal } = task;
  const submission = { prompt, mode: plan ? "plan" : "build", model, effort, timeoutMs: timeout } as const;
  const work = async ({ name, sandbox, session }: SandboxSession, index: number): Promise<Attempt | PaddockError> => {
    const tag = sessions.length > 1 ? err.cyan(`[${index + 1}]`) : undefined;
    const options = { name, sandbox, cwd: session.cwd, tag, check, commitWith: commits ? task : undefined, signal };
    return attempt({ ...options, submission: { ...submission, session: session.id } }).catch((error: unknown) => {
      if (!(error instanceof PaddockError)) throw error;
      return new PaddockError(error.code, `${error.message}\nSee how far it came with: paddock logs ${quoted(name)}`);
    });
  };
  const title = `${AGENTS[sessions[0]?.session.agent ?? "claude"].title} is ${plan ? "planning" : "working"}`;
  const outcomes = await screen.during(title, () => Promise.all(sessions.map(work)));
  const [first, ...others] = outcomes.filter((each): each is Attempt => !(each instanceof PaddockError));
  if (!first) throw outcomes[0];
  for (const each of outcomes) if (each instanceof PaddockError) screen.warn(plain(messageOf(each)));
  return [first, ...others];
}

async function printPlans(attempts: readonly Attempt[]): Promise<void> {
  // On one terminal, it has just been seen as it was written.
  if (attempts.length === 1 && process.stdout.isTTY && process.stderr.isTTY) return;
  screen.endLine();
  for (const { name, turn } of attempts) {
    await print(`${attempts.length > 1 ? `\n# ${name}\n\n` : ""}${plain(turn.text ?? "").trim()}\n`);
  }
}
