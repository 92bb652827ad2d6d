import type { Command } from "commander";
import {
  itemsOf,
  type ProcessRecord,
  type SandboxClient,
  type SandboxEvent,
  type TaskEvent,
} from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { print } from "../output/print.ts";
import { screen } from "../output/screen.ts";
import { out } from "../output/style.ts";
import { type Columns, table } from "../output/table.ts";
import { Transcript, tagOf } from "../output/transcript.ts";
import { relay } from "../process-output.ts";
import { findSubject, SUBJECT, sandboxOf } from "../subject.ts";

const COLUMNS: Columns<ProcessRecord> = {
  ID: ({ id }) => id,
  STATE: ({ state, outcome, exitCode, signal, leftRunning }) =>
    state === "running" ? state : `${outcome} ${exitCode ?? signal ?? ""}${leftRunning ? ", children running" : ""}`,
  STARTED: ({ startedAt }) => relativeTime(startedAt),
  COMMAND: ({ command }) => oneLine(command, 80),
};

const GRACE_MS = 3000;

export function addLogs(program: Command, cli: Cli): void {
  program
    .command("logs")
    .description("show what a task or a sandbox and its agents did, or a process's output")
    .argument(...SUBJECT)
    .argument("[process]", "an id from `paddock ps`")
    .option("-f, --follow", "go on as more comes")
    .option("--live", "show the history of a task's sandbox, instead of the task's own")
    .action(
      async (name: string, id: string | undefined, { follow = false, live }: { follow?: boolean; live?: boolean }) => {
        const { paddock } = cli;
        const subject = await findSubject(paddock, name);
        if (id !== undefined) return showOutput(cli, sandboxOf(paddock, subject), id, follow);
        if (!subject.task || live) return showEvents(cli, await sandboxOf(paddock, subject).events({ follow }), {});
        const events = await paddock.taskEvents({ id: subject.task.id, follow });
        return showEvents(cli, events, { only: subject.try, isTagged: subject.task.tries.length > 1 });
      },
    );

  program
    .command("ps")
    .description("list a sandbox's processes, or end one")
    .argument("<sandbox>")
    .option("--kill <process>", "end this one, and all that it started")
    .action(async (name: string, { kill }: { kill?: string }) => {
      const sandbox = cli.paddock.sandbox(name);
      const items = kill
        ? [await sandbox.killProcess({ id: kill, graceMs: GRACE_MS })]
        : await collect(itemsOf(sandbox.listProcesses));
      await cli.result({ items }, table(items, COLUMNS, "No processes. `paddock exec --detach` starts one."));
    });
}

async function showEvents(
  cli: Cli,
  events: AsyncIterable<SandboxEvent | TaskEvent>,
  { only, isTagged }: { only?: number | undefined; isTagged?: boolean },
): Promise<void> {
  const transcript = new Transcript(out);
  const textOf = (event: SandboxEvent | TaskEvent): string => {
    const note = noteOf(event);
    const tag = isTagged && only === undefined && "try" in event ? `${tagOf(event.try, out)} ` : "";
    if (note) return transcript.aside(tag + out.dim(oneLine(`${event.at} ${event.type} ${note}`)));
    return tag && "try" in event ? transcript.taggedTextOf(event) : transcript.textOf(event);
  };
  for await (const event of events) {
    if ("try" in event && event.try !== (only ?? event.try)) continue;
    await (cli.json ? cli.result(event) : print(textOf(event)));
  }
}

function noteOf(event: SandboxEvent | TaskEvent): string | undefined {
  switch (event.type) {
    case "task.status":
      return `${event.status} ${event.reason ?? ""}`;
    case "task.baseline":
    case "try.checked":
      return event.check.passed ? "passed" : "failed";
    case "task.delivered":
      return event.delivery.pullRequest?.url ?? event.delivery.branch;
    case "sandbox.state":
      return `${event.state} ${event.failure ?? ""}`;
    case "sandbox.restored":
      return `from its ${event.source} ${event.reason ?? ""}`;
    case "sandbox.start_retried":
      return event.reason;
    case "sandbox.save_failed":
      return event.message;
    case "sandbox.restarted":
      return event.cause;
    case "sandbox.rolled_back":
      return `to ${event.to}: ${event.cause}`;
    case "checkpoint.created":
      return event.checkpoint;
    case "process.started":
      return event.process;
    case "process.ended":
      return `${event.process} ${event.outcome} ${event.exitCode ?? ""}`;
    case "install.changed":
      return `${event.install.status} ${event.install.reason ?? ""}`;
    case "request.opened": {
      const { request } = event;
      return request.kind === "permission"
        ? `waits for approval of ${request.tool}: ${request.summary}`
        : `waits for an answer: ${request.questions.map(({ question }) => question).join(" ")}`;
    }
    case "request.closed":
      return event.outcome;
    case "turn.ended":
      return `${event.status} ${event.reason ?? ""}`;
    default:
      return undefined;
  }
}

async function showOutput(cli: Cli, sandbox: SandboxClient, id: string, follow: boolean): Promise<void> {
  const query = { id, encoding: cli.json ? "utf8" : "base64" } as const;
  const show = cli.json ? (event: unknown) => cli.result(event) : relay;
  if (follow) {
    for await (const event of await sandbox.followProcessLogs(query)) await show(event);
    return;
  }
  for (let after: number | undefined; ; ) {
    const { items, cursor, truncated, done } = await sandbox.readProcessLogs({ ...query, after });
    if (truncated) screen.warn("The start of this output is no longer kept.");
    for (const item of items) await show({ type: "output", ...item });
    if (done || items.length === 0) return;
    after = cursor;
  }
}
