import { PaddockError, type SandboxClient, type Session } from "../../client/index.ts";
import { AGENTS } from "../../protocol/agents.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Cli } from "../cli.ts";
import { changesInSandbox } from "../delivery/changes.ts";
import { commitInSandbox, isCloned, type Published, pushFromSandbox } from "../delivery/deliver.ts";
import { type ContinuationOptions, refusePullRequest, targetFor } from "../delivery/options.ts";
import { misuse } from "../input/misuse.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import type { SandboxSubject } from "../subject.ts";
import { type AgentOptions, approvalsOf, cancellation, latestSession, requireKey } from "./agent.ts";
import { finish } from "./finish.ts";
import { showOutcome } from "./outcome.ts";
import { type Attempt, type CheckRun, reportDenials, succeeded } from "./report.ts";
import { runTurn } from "./turn.ts";

const CHECK_OUTPUT_BYTES = 64 * 1024;

/** Gives a prompt to the agent of a sandbox that belongs to no task. The work, and its check, happen in that sandbox. */
export async function continueInSandbox(
  cli: Cli,
  { name, sandbox, record }: SandboxSubject,
  prompt: string,
  options: AgentOptions & ContinuationOptions,
): Promise<void> {
  if (options.detach || options.fixes !== undefined)
    throw misuse(`--detach and --fixes are for a task, and ${name} is a sandbox.`);
  refusePullRequest(options);
  const latest = await latestSession(sandbox);
  // This fails if there is no checkout, and so no diff to end with. It is better to hear that now.
  const cloned = await isCloned({ sandbox, status: await sandbox.gitStatus({ path: latest?.cwd }) });
  const target = await targetFor(record.id, cloned, options);
  const { id: session, cwd, agent, status } = await sessionFor(sandbox, latest, options);
  if (status === "waiting") {
    screen.warn(`This starts after an earlier turn, which waits for you: paddock answer|cancel ${quoted(name)}`);
  }

  const { plan, model, effort, timeout: timeoutMs } = options;
  const submission = { session, prompt, mode: plan ? "plan" : "build", model, effort, timeoutMs } as const;
  const signal = cancellation();
  const title = `${AGENTS[agent].title} is ${plan ? "planning" : "working"}`;
  const turn = await screen.during(title, () => runTurn(sandbox, submission, signal)).catch(withLogsAdvice(name));
  const changes = await changesInSandbox(sandbox, cwd, record);
  const isDone = turn.status === "done" && !signal.aborted;
  // The commit comes before the check, which could add to it.
  const commit = isDone && options.push && cloned ? await commitInSandbox(changes, options).catch(asResult) : undefined;
  const check = isDone ? await runCheck(sandbox, cwd, options, signal) : undefined;

  const attempt: Attempt = {
    name,
    status: turn.status,
    reason: turn.reason,
    text: turn.text,
    turns: [turn],
    changes,
    check,
    flags: [],
  };
  const best = succeeded(attempt) && !signal.aborted ? attempt : undefined;
  if (!best) process.exitCode ||= 1;
  const json = await showOutcome(cli, { attempts: [attempt], best }, options);
  if (turn.code === "budget_exceeded")
    screen.warn(`To go on: paddock budget ${quoted(name)} <tokens>, then paddock continue`);
  const { items } = await sandbox.audit({ decision: "denied", since: turn.createdAt });
  reportDenials(
    name,
    items.flatMap(({ rule, host }) => (rule ? [] : host)),
  );

  const pushByService = async (): Promise<Published | undefined> => {
    if (commit instanceof PaddockError) throw commit;
    return commit === undefined ? undefined : pushFromSandbox(changes, commit, options);
  };
  const isRefusedByHook = commit instanceof PaddockError && commit.code === "git_failed";
  await finish(cli, { best, json, pushByService, isRefusedByHook }, target, options);
}

/** A conversation keeps its approvals, with or without a terminal, unless `--yes` or `--ask` changes them. */
async function sessionFor(
  sandbox: SandboxClient,
  latest: Session | undefined,
  options: AgentOptions,
): Promise<Session> {
  const approvals = approvalsOf(options);
  if (latest) return options.yes || options.ask ? sandbox.updateSession({ session: latest.id, approvals }) : latest;
  await requireKey(sandbox, undefined);
  return sandbox.createSession({ approvals });
}

async function runCheck(
  sandbox: SandboxClient,
  cwd: string,
  { check: command, timeout = limits.defaultCommandMs }: AgentOptions,
  signal: AbortSignal,
): Promise<CheckRun | undefined> {
  if (command === undefined) return undefined;
  const request = { command, cwd, timeoutMs: Math.min(timeout, limits.commandMs), maxOutputBytes: CHECK_OUTPUT_BYTES };
  try {
    return { ...(await screen.during(`Checking with: ${command}`, () => sandbox.exec(request, { signal }))), command };
  } catch (error) {
    if (signal.aborted) return undefined;
    throw error;
  }
}

/** A failed commit is reported after the diff and the check, which the user still wants to see. */
function asResult(error: unknown): PaddockError {
  if (error instanceof PaddockError) return error;
  throw error;
}

function withLogsAdvice(name: string): (error: unknown) => never {
  return (error) => {
    const { code, message } = asResult(error);
    throw new PaddockError(code, `${message}\nSee how far it came with: paddock logs ${quoted(name)}`);
  };
}
